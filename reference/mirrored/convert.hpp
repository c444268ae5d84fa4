// Carries plain values into the mirror's types and back.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reference/mirrored/progress.hpp"
#include "reference/model/base/base.hpp"
#include "reference/model/envelope.hpp"
#include "reference/ops/checks.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference::mirrored {

// One operation's stay in the mirror: the wide envelope, the default floating-point mode, and progress as the share of
// `expected_reads` made so far.
class MirrorRun {
 public:
  explicit MirrorRun(double expected_reads)
      : meter_([expected_reads](std::uint64_t reads) { ProgressScope::report(reads, expected_reads); }) {}

 private:
  DefaultFloatMode mode_;
  model::EnvelopeScope envelope_{model::kWideEnvelope};
  model::ReadMeter meter_;
};

// The documents index with 32-bit words. A tree of this many leaves would take over 150 GB.
inline void check_fits_mirror(const char* argument, std::int64_t count) {
  check_range(std::string("in the mirror, the number of values in ") + argument, count, 0,
              std::int64_t{1} << model::kWideEnvelope.depth);
}

inline model::List<model::U32> to_words(const Extents& extents) {
  std::vector<model::U32> words;
  for (const std::int64_t extent : extents) words.emplace_back(extent);
  return model::List<model::U32>(words);
}

// Of the least depth that fits, with +0.0 in the spare cells.
inline model::Array<model::F32> to_array(const std::vector<Real>& values) {
  using Array = model::Array<model::F32>;
  return Array::overwrite(Array::new_(model::least_depth(values.size()), model::F32(0.0F)), values.size(),
                          [&values](std::uint64_t index) { return model::F32(values[index]); });
}

inline std::vector<Real> to_floats(const std::vector<model::F32>& cells) {
  std::vector<Real> values;
  values.reserve(cells.size());
  for (const model::F32 cell : cells) values.push_back(cell.value);
  return values;
}

}  // namespace samebits::reference::mirrored
