#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fast/runtime/text.hpp"
#include "fast/simd/scalar.hpp"
#include "samebits/error.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// The checks that every operation shares. Each failure names the argument, its value and the rule.
namespace samebits::fast {

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(ErrorCode code, Parts... parts) {
  std::string message;
  ((message += text_of(parts)), ...);
  throw Error(code, message);
}

// Throws an Error whose message is the parts joined. The work is out of line, so that a check costs only its
// comparison. Small parts go there by value: taking a name's address would cost a passing check 3 ns (Zen 4).
template <class... Parts>
[[noreturn]] SAMEBITS_INLINE void refuse(ErrorCode code, const Parts&... parts) {
  throw_error<
      std::conditional_t<sizeof(Parts) <= 16 || std::is_array_v<Parts>, std::decay_t<const Parts>, const Parts&>...>(
      code, parts...);
}

// `element_count`, with the tensor's name in its errors.
inline std::int64_t count_elements(std::string_view name, const Shape& shape) {
  // Empty tensors are held to the limit too, so that no stride of theirs can overflow.
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse(ErrorCode::invalid_argument, name, " has shape ", shape, "; no extent may be negative");
    if (extent == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(product, extent, &product) || product > kMaxElements) {
      refuse(ErrorCode::limit_exceeded, name, " has shape ", shape, "; its extents may multiply to at most 2^40");
    }
  }
  return empty ? 0 : product;
}

// The memory of one argument. The checks are inlined, since passing it through memory adds 5 ns to a call (Zen 4).
struct Region {
  std::string_view name;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

// From the lowest address that a strided view shows to the end of its highest.
Region strided_region(std::string_view name, std::uintptr_t first, const Shape& shape, const Strides& strides,
                      std::size_t element_bytes);

// Checks a tensor's shape and address. If it has strides, the caller must follow them, or read it through `Contiguous`.
template <class Element>
SAMEBITS_INLINE Region checked_input(std::string_view name, const BasicView<Element>& view) {
  const std::int64_t count = count_elements(name, view.shape());
  const auto begin = reinterpret_cast<std::uintptr_t>(view.data());
  if (count > 0 && begin == 0) {
    refuse(ErrorCode::invalid_argument, name, " is a null pointer; its shape ", view.shape(), " needs memory");
  }
  if (!view.is_contiguous()) return strided_region(name, begin, view.shape(), view.strides(), sizeof(Element));
  return {name, begin, begin + static_cast<std::uintptr_t>(count) * sizeof(Element)};
}

template <class Element>
Region checked_input(std::string_view name, const std::optional<BasicView<Element>>& view) {
  return view ? checked_input(name, *view) : Region();
}

// Checks that an output has the `expected` shape and shares no memory with the `others`.
template <class Element>
SAMEBITS_INLINE Region checked_output(std::string_view name, const BasicView<Element>& view, const Shape& expected,
                                      std::initializer_list<Region> others) {
  if (view.shape() != expected) {
    refuse(ErrorCode::shape_mismatch, name, " has shape ", view.shape(), "; the result has shape ", expected);
  }
  if (!view.is_contiguous()) {
    refuse(ErrorCode::invalid_argument, name, " has strides ", view.strides(), "; an output must be contiguous");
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

// The form of an operation that returns a new tensor: `write(view)` is the form that takes an output.
template <class Element = float, class Write>
BasicTensor<Element> new_result(const Shape& shape, const Write& write) {
  auto result = BasicTensor<Element>::uninitialized(shape);
  write(result.view());
  return result;
}

// Refuses `value` unless it lies in `[lowest, highest]`.
inline void require_range(std::string_view name, std::int64_t value, std::int64_t lowest, std::int64_t highest) {
  if (value < lowest) refuse(ErrorCode::invalid_argument, name, " is ", value, "; it must be at least ", lowest);
  if (value > highest) refuse(ErrorCode::limit_exceeded, name, " is ", value, "; it must be at most ", highest);
}

inline void require_finite_and_not_negative(std::string_view name, float value) {
  if (is_finite(value) && !is_less(value, 0.0F)) return;
  refuse(ErrorCode::invalid_argument, name, " is ", value, "; it must be finite and not negative");
}

// Refuses an instruction set that this CPU lacks.
void require_supported(std::string_view name, Isa isa);

// `axes` with negative entries counted from the end. Refuses an axis out of range, and then a repeated one.
Axes resolve_axes(const Axes& axes, std::size_t rank);

// The tensor as `[outer, length, inner]` around one axis. Refuses an axis out of range.
struct AroundAxis {
  AroundAxis(const Shape& shape, std::int64_t given)
      : axis(resolve_axes({given}, shape.size())[0]), length(shape[axis]) {
    for (std::size_t other = 0; other < shape.size(); ++other) {
      if (other != axis) (other < axis ? outer : inner) *= shape[other];
    }
  }

  std::size_t axis;
  std::int64_t outer = 1;
  std::int64_t length;
  std::int64_t inner = 1;
};

// `resolve_axes` for `axes` that must name every axis of `shape`.
Axes resolve_permutation(const Shape& shape, const Axes& axes);

}  // namespace samebits::fast
