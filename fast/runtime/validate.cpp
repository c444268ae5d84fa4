#include "fast/runtime/validate.hpp"

#include <array>
#include <charconv>

namespace samebits {

void Dims::refuse_length(std::size_t length) {
  fast::refuse(ErrorCode::limit_exceeded, "a shape or list of axes has ", length, " entries; the limit is ", kMaxRank);
}

std::int64_t element_count(const Shape& shape) { return fast::count_elements("a tensor", shape); }

std::string to_string(const Dims& dims) {
  std::string text = "[";
  for (const std::int64_t value : dims) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(value);
  }
  return text + "]";
}

void detail::require_value_count(const Shape& shape, std::size_t value_count) {
  const std::int64_t count = element_count(shape);
  if (static_cast<std::size_t>(count) != value_count) {
    fast::refuse(ErrorCode::shape_mismatch, "values holds ", value_count, " elements; shape ", shape, " needs ", count);
  }
}

namespace fast {

std::string text_of(float number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

Axes resolve_axes(const Axes& axes, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  Axes resolved;
  for (const std::int64_t axis : axes) {
    if (count == 0) refuse(ErrorCode::invalid_argument, "axes is ", axes, "; a tensor of rank 0 has no axis");
    if (axis < -count || axis >= count) {
      refuse(ErrorCode::invalid_argument, "axes is ", axes, "; axis ", axis, " is out of range: rank ", count,
             " allows ", -count, " to ", count - 1);
    }
    resolved.push_back(axis < 0 ? axis + count : axis);
  }
  std::uint64_t seen = 0;
  for (const std::int64_t axis : resolved) {
    const std::uint64_t bit = std::uint64_t{1} << axis;
    if ((seen & bit) != 0) {
      refuse(ErrorCode::invalid_argument, "axes is ", axes, "; axis ", axis, " is repeated, and may stand only once");
    }
    seen |= bit;
  }
  return resolved;
}

// Stands for: permute_build.Request
Axes resolve_permutation(const Shape& shape, const Axes& axes) {
  if (axes.size() != shape.size()) {
    refuse(ErrorCode::invalid_argument, "axes is ", axes, "; a tensor of shape ", shape, " needs exactly ",
           shape.size(), " axes");
  }
  return resolve_axes(axes, shape.size());
}

}  // namespace fast
}  // namespace samebits
