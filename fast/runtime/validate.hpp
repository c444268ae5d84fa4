#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "samebits/error.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// The checks that every operation shares. Each failure names the argument, its value and the rule.
namespace samebits::fast {

inline std::string text_of(std::string_view text) { return std::string(text); }
inline std::string text_of(const Dims& dims) { return to_string(dims); }
template <class Integer>
requires std::is_integral_v<Integer> std::string text_of(Integer number) { return std::to_string(number); }

// Throws an Error whose message is the parts joined. Kept out of line, so that a check costs only its comparison.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(ErrorCode code, const Parts&... parts) {
  std::string message;
  ((message += text_of(parts)), ...);
  throw Error(code, message);
}

// `element_count`, with the tensor's name in its errors.
std::int64_t count_elements(std::string_view name, const Shape& shape);

// The memory of one argument.
struct Region {
  std::string_view name;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

// Checks a tensor's shape and address.
template <class Element>
Region checked_input(std::string_view name, const BasicView<Element>& view) {
  const std::int64_t count = count_elements(name, view.shape());
  const auto begin = reinterpret_cast<std::uintptr_t>(view.data());
  if (count > 0 && begin == 0) {
    refuse(ErrorCode::invalid_argument, name, " is a null pointer; its shape ", view.shape(), " needs memory");
  }
  return {name, begin, begin + static_cast<std::uintptr_t>(count) * sizeof(Element)};
}

// Checks that an output has the `expected` shape and shares no memory with the `others`.
template <class Element>
Region checked_output(std::string_view name, const BasicView<Element>& view, const Shape& expected,
                      std::initializer_list<Region> others) {
  if (view.shape() != expected) {
    refuse(ErrorCode::shape_mismatch, name, " has shape ", view.shape(), "; the result has shape ", expected);
  }
  const Region region = checked_input(name, view);
  for (const Region& other : others) {
    const std::uintptr_t begin = std::max(region.begin, other.begin);
    const std::uintptr_t end = std::min(region.end, other.end);
    if (begin < end) {
      refuse(ErrorCode::overlap, name, " overlaps ", other.name, " by ", end - begin,
             " bytes; an output needs memory of its own");
    }
  }
  return region;
}

// Refuses `value` unless it lies in `[lowest, highest]`.
inline void require_range(std::string_view name, std::int64_t value, std::int64_t lowest, std::int64_t highest) {
  if (value < lowest) refuse(ErrorCode::invalid_argument, name, " is ", value, "; it must be at least ", lowest);
  if (value > highest) refuse(ErrorCode::limit_exceeded, name, " is ", value, "; it must be at most ", highest);
}

// Refuses an instruction set that this CPU lacks.
void require_supported(std::string_view name, Isa isa);

// `axes` with negative entries counted from the end. Refuses an axis out of range, and then a repeated one.
Axes resolve_axes(const Axes& axes, std::size_t rank);

}  // namespace samebits::fast
