#include "graph/steps/value.hpp"

#include <algorithm>
#include <numeric>

namespace samebits::graph {

bool Value::is_contiguous() const {
  std::int64_t pitch = 1;
  for (std::int64_t axis = rank(); axis-- > 0; pitch *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != pitch) return size() == 0;
  }
  return true;
}

Value whole_of(std::shared_ptr<Buffer> buffer, DataType type, const Integers& shape) {
  return {type, std::move(buffer), shape, detail::row_major_strides(shape).to_vector()};
}

Integers first_numbers(std::int64_t count) {
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::int64_t cells_of(const Integers& shape, std::int64_t begin, std::int64_t end) {
  return element_count(std::span(shape.begin() + begin, shape.begin() + end));
}

std::int64_t resolve_axis(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank) {
    refuse(ErrorCode::invalid_argument, "an axis is ", axis, "; it must be at least ", -rank, " and below ", rank);
  }
  return axis < 0 ? axis + rank : axis;
}

Integers resolve_axes(Integers axes, std::int64_t rank) {
  std::vector<bool> is_taken(rank);
  for (std::int64_t& axis : axes) {
    axis = resolve_axis(axis, rank);
    if (is_taken[axis]) refuse(ErrorCode::invalid_argument, "axis ", axis, " is given twice; each may be given once");
    is_taken[axis] = true;
  }
  return axes;
}

Integers inverse_of(const Integers& permutation) {
  Integers inverse(permutation.size());
  for (std::int64_t place = 0; place < std::ssize(permutation); ++place) inverse[permutation[place]] = place;
  return inverse;
}

Integers memory_order(const Value& value) {
  Integers axes = first_numbers(value.rank());
  for (const std::int64_t axis : axes) {
    if (value.strides[axis] == 0 && value.shape[axis] > 1) return axes;  // A broadcast has no order of its own.
  }
  const auto reach = [&](std::int64_t axis) {
    return value.shape[axis] == 1 ? INT64_MAX : std::abs(value.strides[axis]);
  };
  std::ranges::stable_sort(axes, std::greater(), reach);
  return axes;
}

Value permuted(const Value& value, const Integers& axes) {
  Value result = value;
  for (std::size_t place = 0; place < axes.size(); ++place) {
    result.shape[place] = value.shape[axes[place]];
    result.strides[place] = value.strides[axes[place]];
  }
  return result;
}

Value moved_axis(const Value& value, std::int64_t from, std::int64_t to) {
  Integers axes = first_numbers(value.rank());
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + to, from);
  return permuted(value, axes);
}

Value sliced(Value value, std::int64_t axis, std::int64_t first, std::int64_t count, std::int64_t step) {
  value.shape[axis] = count;
  if (value.size() == 0) return whole_of(value.buffer, value.type, value.shape);
  value.offset += first * value.strides[axis];
  if (count > 1) value.strides[axis] *= step;
  return value;
}

Value flipped(const Value& value, std::int64_t axis) {
  return sliced(value, axis, value.shape[axis] - 1, value.shape[axis], -1);
}

Value unsqueezed(Value value, std::int64_t axis) {
  value.shape.insert(value.shape.begin() + axis, 1);
  value.strides.insert(value.strides.begin() + axis, 0);
  return value;
}

Value broadcast(Value value, const Integers& shape) {
  fast::count_elements("a tensor", shape);
  value.strides = detail::broadcast_strides(value.shape, value.strides, shape).to_vector();
  value.shape = shape;
  return value;
}

std::optional<Value> reshaped_view(const Value& value, const Integers& shape) {
  Value result = whole_of(value.buffer, value.type, shape);
  result.offset = value.offset;
  if (value.is_contiguous()) return result;
  // From the last axis back, each new axis takes its extent out of a run of old axes that one loop walks.
  std::int64_t old_axis = value.rank(), left = 1, stride = 0;
  for (std::int64_t axis = result.rank(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      if (value.shape[--old_axis] == 1) continue;
      if (left == 1) stride = value.strides[old_axis];
      if (value.strides[old_axis] != stride * left) return std::nullopt;
      left *= value.shape[old_axis];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return result;
}

}  // namespace samebits::graph
