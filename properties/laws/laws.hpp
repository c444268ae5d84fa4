#pragma once

#include <cstdint>
#include <vector>

#include "properties/support/property.hpp"
#include "properties/support/values.hpp"
#include "reference/mirrored/convert.hpp"

namespace samebits::properties {

using namespace reference::model;
using reference::Axes;
using reference::Extents;
using reference::mirrored::to_array;
using reference::mirrored::to_floats;
using reference::mirrored::to_words;

inline constexpr std::int64_t kTwoTo32 = std::int64_t{1} << 32;

inline Extents draw_extents(std::int64_t rank, std::int64_t lowest, std::int64_t highest) {
  Extents extents(rank);
  for (std::int64_t& extent : extents) extent = draw(lowest, highest);
  note("extents " + list_text(extents));
  return extents;
}

inline reference::Tensor draw_tensor(const Extents& shape) {
  return {shape, draw_values(reference::element_count(shape))};
}

inline reference::Tensor filled(const Extents& shape, float value) {
  return {shape, std::vector<float>(reference::element_count(shape), value)};
}

inline void require_same(const reference::Tensor& actual, const reference::Tensor& expected) {
  REQUIRE(actual.shape == expected.shape);
  require_same_bits(actual.values, expected.values);
}

// Which NaN a sum gives is up to the processor, and the operations hide that.
inline void require_same_sum(F32 actual, F32 expected) {
  require_same_bits(reference::canonical(actual.value), reference::canonical(expected.value));
}

template <class Exception, class Call>
bool throws(const Call& call) {
  try {
    call();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

}  // namespace samebits::properties
