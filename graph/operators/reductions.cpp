// The operators that fold, scan or sort along axes.
#include <algorithm>
#include <cmath>

#include "graph/operators/operator.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

Value reduce_floats(Builder& b, std::string_view operation, const Value& x, const Integers& axes, Integer count) {
  if (count == 0 && operation.starts_with("am")) {
    return b.real(operation == "amax" ? -HUGE_VALF : HUGE_VALF);
  }
  if (operation == "sum") return b.call(operation, {x}, {{"dim", Dims(axes)}, {"order", "grouped"}});
  return b.call(operation, {x}, {{"dim", Dims(axes)}});
}

// `kept` is the other axes.
Value reduce_integers(Builder& b, std::string_view operation, const Value& x, const Integers& axes, Integers kept,
                      Integer count) {
  Integers shape;
  for (const Integer axis : kept) shape.push_back(x.shape[axis]);
  shape.push_back(count);
  kept.insert(kept.end(), axes.begin(), axes.end());
  const bool is_truth = x.type == DataType::boolean;
  const Value lines = cast(b, reshape(b, permuted(x, kept), shape), is_truth ? DataType::int64 : x.type);
  const Integer most = is_truth ? 1 : x.type == DataType::int32 ? INT32_MAX : INT64_MAX;
  const auto fold = [&](std::string_view name, Integer start) {
    return cast(b, fold_last_axis(b, lines, integer_function(name), start), x.type);
  };
  if (operation == "amax") return fold("maximum", is_truth ? 0 : -most - 1);
  if (operation == "amin") return fold("minimum", most);
  if (operation == "prod") return fold("mul", 1);
  if (operation == "sum") return fold("add", 0);
  // The sum of a mean is not narrowed.
  const Value total = fold_last_axis(b, cast(b, lines, DataType::int64), integer_function("add"), 0);
  return cast(b, arithmetic(b, "div", total, b.number(DataType::int64, count)), x.type);
}

Value reduce(Builder& b, const Site& s, std::string_view operation) {
  Value x = s[0];
  Integers axes = resolve_axes(s.list(b, "axes").value_or(Integers()), x.rank());
  if (axes.empty() && s.integer("noop_with_empty_axes") == 0) axes = first_numbers(x.rank());
  if (axes.empty()) return operation == "vector_norm" ? b.each("abs", {x}) : x;
  Integers kept, shape;
  Integer count = 1;
  for (Integer axis = 0; axis < x.rank(); ++axis) {
    const bool stays = std::ranges::count(axes, axis) == 0;
    if (stays) kept.push_back(axis);
    if (stays || s.integer("keepdims", 1) != 0) shape.push_back(stays ? x.shape[axis] : 1);
    if (!stays) count *= x.shape[axis];
  }
  x = x.is_float() ? reduce_floats(b, operation, x, axes, count) : reduce_integers(b, operation, x, axes, kept, count);
  return x.rank() == 0 ? broadcast(x, shape) : reshape(b, x, shape);
}

// The axes became an input at some opset.
void add_reduction(Operators& rows, std::string_view name, std::string_view operation, Types types, int moved = 18) {
  const auto build = [=](Builder& b, const Site& s) { return reduce(b, s, operation); };
  rows.push_back({name, 11, types, "data:T -> reduced:T", build, {list("axes"), flag("keepdims")}});
  rows.push_back(
      {name, moved, types, "data:T axes:L?! -> reduced:T", build, {flag("keepdims"), flag("noop_with_empty_axes")}});
}

Value places_in_order(Builder& b, const Value& x, Integer axis, Integer count, bool descending) {
  const Integer last = x.rank() - 1;
  return moved_axis(sort_last_axis(b, moved_axis(x, axis, last), count, descending), last, axis);
}

Operator locating(std::string_view name, std::string_view operation) {
  const auto build = [=](Builder& b, const Site& s) {
    const Integer axis = resolve_axis(s.integer("axis"), s[0].rank()), extent = s[0].shape[axis];
    if (extent == 0)
      refuse(ErrorCode::invalid_argument, "data has shape ", Dims(s[0].shape), "; axis ", axis, " is empty");
    const bool takes_last = s.integer("select_last_index") != 0;
    const Value x = takes_last ? flipped(s[0], axis) : s[0];
    Value places = x.is_float() ? b.call(operation, {x}, {{"dim", Dims{axis}}, {"keepdim", true}})
                                : places_in_order(b, x, axis, 1, operation == "argmax");
    if (takes_last) places = arithmetic(b, "sub", b.number(DataType::int64, extent - 1), places);
    Integers shape = places.shape;
    if (s.integer("keepdims", 1) == 0) shape.erase(shape.begin() + axis);
    return reshape(b, places, shape);
  };
  return {name,     11,
          kNumbers, "data:T -> reduced:L",
          build,    {integer("axis"), flag("keepdims"), flag("select_last_index").since(12)}};
}

Results running_sum(Builder& b, const Site& s) {
  const Integer axis = resolve_axis(*s.scalar(1).data<Integer>(), s[0].rank()), last = s[0].rank() - 1;
  const bool reverses = s.integer("reverse") != 0;
  Value x = reverses ? flipped(s[0], axis) : s[0];
  if (s.integer("exclusive") != 0) x = pad_axis(b, x, axis, 1, -1, b.number(x.type, 0));
  x = x.is_float()
          ? b.call("cumsum", {x}, {{"dim", axis}})
          : moved_axis(fold_last_axis(b, moved_axis(x, axis, last), integer_function("add"), 0, true), last, axis);
  return reverses ? flipped(x, axis) : x;
}

Results top_k(Builder& b, const Site& s) {
  const Value& x = s[0];
  const Integer axis = resolve_axis(s.integer("axis", -1), x.rank()), count = *s.scalar(1).data<Integer>();
  fast::require_range("K", count, 0, x.shape[axis]);
  const bool largest = s.integer("largest", 1) != 0;
  if (x.is_float()) {
    const auto sorted = b.call_for(2, "topk", {x}, {{"k", count}, {"dim", axis}, {"largest", largest}});
    return {sorted[0], sorted[1]};
  }
  const Value places = places_in_order(b, x, axis, count, largest);
  return {take_along(b, x, axis, places), places};
}

}  // namespace

Operators reduction_operators() {
  Operators rows{
      locating("ArgMax", "argmax"),
      locating("ArgMin", "argmin"),
      {"CumSum", 11, kNumbers, "x:T axis:I! -> y:T", running_sum, {flag("exclusive"), flag("reverse")}},
      {"TopK",
       11,
       kNumbers,
       "X:T K:L! -> Values:T Indices:L",
       top_k,
       {integer("axis"), flag("largest"), flag("sorted")}},
  };
  add_reduction(rows, "ReduceSum", "sum", kNumbers, 13);
  add_reduction(rows, "ReduceMean", "mean", kNumbers);
  add_reduction(rows, "ReduceProd", "prod", kNumbers);
  add_reduction(rows, "ReduceMax", "amax", kAnyType);
  add_reduction(rows, "ReduceMin", "amin", kAnyType);
  add_reduction(rows, "ReduceL2", "vector_norm", kFloats);
  return rows;
}

}  // namespace samebits::graph
