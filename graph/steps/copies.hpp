// Steps that only move elements, of any type.
#pragma once

#include "graph/steps/builder.hpp"

namespace samebits::graph {

// The value itself if it is in row-major order, and otherwise a copy that is.
Value contiguous(Builder& b, const Value& value);
// A view if there is one, and otherwise a copy. The shape has the value's size.
Value reshape(Builder& b, const Value& value, const Integers& shape);

Value concatenate(Builder& b, const std::vector<Value>& values, std::int64_t axis);
// With cells of `fill`, which has one element, before and after an axis. A negative number takes cells away.
Value pad_axis(Builder& b, const Value& value, std::int64_t axis, std::int64_t before, std::int64_t after,
               const Value& fill);

// The indices counted from 0. A run fails if one is outside `[-extent, extent)`.
Value checked_indices(Builder& b, const Value& indices, std::int64_t extent);
// The slices along `axis` at `indices`, whose axes take its place. The indices are in range.
Value take(Builder& b, const Value& data, std::int64_t axis, const Value& indices);
// For each index, the element of `data` that has it on `axis`, and the index's own place on every other axis.
Value take_along(Builder& b, const Value& data, std::int64_t axis, const Value& indices);
// The element of `chosen` where `condition` holds, and that of `other` elsewhere.
Value select(Builder& b, const Value& condition, const Value& chosen, const Value& other);

// The elements of a known integer value, which has at most `most`.
Integers integers_of(Builder& b, const Value& value, std::int64_t most);

}  // namespace samebits::graph
