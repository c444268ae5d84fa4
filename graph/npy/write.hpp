#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "samebits/array.hpp"

namespace samebits::graph {

// The two parts of a .npy file.
struct ArrayBytes {
  std::string header;
  std::string_view elements;
};

// What numpy.save writes before the elements of a row-major array. `descr` is NumPy's name of their type, such as
// "<f4".
std::string header_bytes(std::string_view descr, const Shape& shape);

// The file of a contiguous array of numbers. It refers to the array's memory.
template <class Element>
ArrayBytes array_bytes(const BasicView<Element>& array) {
  static_assert(std::is_arithmetic_v<Element> && sizeof(Element) <= 8);
  const char kind = std::is_same_v<const Element, const bool> ? 'b'
                    : std::is_floating_point_v<Element>       ? 'f'
                    : std::is_signed_v<Element>               ? 'i'
                                                              : 'u';
  const std::string descr{sizeof(Element) == 1 ? '|' : '<', kind, '0' + sizeof(Element)};
  const auto values = array.values();
  return {header_bytes(descr, array.shape()), {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
}

inline ArrayBytes array_bytes(const ArrayView& array) {
  return array.visit([](const auto& view) { return array_bytes(view); });
}

}  // namespace samebits::graph
