// Takes the place of fast/runtime/scratch.cpp in the symbolic build. A result that depends on what scratch memory held
// before the call is then not settled.

#include "fast/runtime/scratch.hpp"

#include <algorithm>

#include "properties/symbolic/engine/steps.hpp"
#include "samebits/tensor.hpp"

namespace samebits::fast {

void Scratch::acquire(std::int64_t floats) {
  data_ = static_cast<float*>(detail::allocate_elements(floats, sizeof(float)));
  capacity_floats_ = floats;
  std::fill_n(data_, floats, symbolic::unknown());
}

void Scratch::release() noexcept { detail::free_elements(data_); }

}  // namespace samebits::fast
