// Arithmetic on integers and truths. Integers wrap around at the width of their type.
#pragma once

#include "graph/steps/builder.hpp"
#include "graph/steps/rows.hpp"

namespace samebits::graph {

template <class Element>
Element narrowed(DataType type, Element number) {
  if constexpr (std::is_same_v<Element, std::int64_t>) {
    if (type == DataType::int32) return static_cast<std::int32_t>(number);
  }
  return number;
}

// `function(x, y)` of each pair of elements, after broadcasting. The result is of `type`.
template <class Result, class Element, class Function>
Value map_exactly(Builder& b, DataType type, const Value& x, const Value& y, Function function) {
  const Integers shape = common_shape(std::array{x, y});
  return b.loop(type, shape, {broadcast(x, shape), broadcast(y, shape)},
                [function](std::span<const Cells> in, const Cells& output) {
                  Result* to = output.data<Result>();
                  for_each_row(output.value.shape, {&in[0].value.strides, &in[1].value.strides}, [&](const Row& row) {
                    for (std::int64_t i = 0; i < row.count; ++i) {
                      *to++ = narrowed<Result>(output.value.type, function(in[0].data<Element>()[row.at(0, i)],
                                                                           in[1].data<Element>()[row.at(1, i)]));
                    }
                  });
                });
}

template <class Result, class Element, class Function>
Value map_exactly(Builder& b, DataType type, const Value& x, Function function) {
  return map_exactly<Result, Element>(b, type, x, x, [function](Element u, Element) { return function(u); });
}

using IntegerFunction = std::int64_t (*)(std::int64_t, std::int64_t);

// The function of integers that goes by the name of an operation on floats: add, sub, mul, maximum or minimum.
IntegerFunction integer_function(std::string_view name);

// One of those, div or pow, on two floats or two integers. Division goes toward zero, and fails where it has no result.
Value arithmetic(Builder& b, std::string_view name, const Value& x, const Value& y);
// eq, lt, le, gt or ge, on two values of any one type.
Value comparison(Builder& b, std::string_view name, const Value& x, const Value& y);
// A float that is past the integer's range gives its nearer end, and a NaN gives 0.
Value cast(Builder& b, const Value& x, DataType type);

// Folds the last axis away from `start`, or with `is_running` gives each total so far.
Value fold_last_axis(Builder& b, const Value& x, IntegerFunction function, std::int64_t start, bool is_running = false);
// The places of the first `count` integers along the last axis, in a stable sort.
Value sort_last_axis(Builder& b, const Value& x, std::int64_t count, bool descending);

}  // namespace samebits::graph
