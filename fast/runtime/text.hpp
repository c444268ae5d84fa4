#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "samebits/shape.hpp"

// Values as text, for errors and plans. A type joins by having a `text_of` of its own.
namespace samebits::fast {

inline std::string text_of(std::string_view text) { return std::string(text); }
inline std::string text_of(const Dims& dims) { return to_string(dims); }
// The shortest text that reads back as the same float.
SAMEBITS_API std::string text_of(float number);
template <class Integer>
requires std::is_integral_v<Integer> std::string text_of(Integer number) { return std::to_string(number); }

// `fields("rows", 3, "columns", 4)` is "rows=3 columns=4".
template <class Value, class... Rest>
std::string fields(std::string_view name, const Value& value, const Rest&... rest) {
  std::string text = std::string(name) + '=' + text_of(value);
  if constexpr (sizeof...(Rest) > 0) text += ' ' + fields(rest...);
  return text;
}

}  // namespace samebits::fast
