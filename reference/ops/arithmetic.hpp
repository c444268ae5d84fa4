#pragma once

#include <bit>
#include <cfenv>
#include <cmath>

#include "reference/ops/tensor.hpp"

namespace samebits::reference {

// Round to nearest with subnormals kept, while it lives. The caller's mode and exception flags come back afterwards.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_;
};

// Processors disagree about which NaN an addition returns, so results hold only this one.
inline float canonical(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7fc00000U) : value; }

inline Tensor canonical(Tensor tensor) {
  for (float& value : tensor.values) value = canonical(value);
  return tensor;
}

inline Tensor zeros(const Extents& shape) { return {shape, std::vector<float>(element_count(shape, "the result"))}; }

inline void report(const Progress& progress, double done, double total) {
  if (progress) progress(done < total ? done / total : 1.0);
}

}  // namespace samebits::reference
