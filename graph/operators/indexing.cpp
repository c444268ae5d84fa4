// The operators that choose elements by their indices.
#include <algorithm>

#include "graph/operators/operator.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

Results gather(Builder& b, const Site& s) {
  const Value& data = s[0];
  const Integer axis = resolve_axis(s.integer("axis"), data.rank());
  const Value indices = checked_indices(b, s[1], data.shape[axis]);
  if (!indices.is_known() || indices.rank() > 0) return take(b, data, axis, indices);
  Integers shape = data.shape;
  shape.erase(shape.begin() + axis);
  return reshape(b, sliced(data, axis, *indices.data<Integer>(), 1), shape);
}

Results gather_elements(Builder& b, const Site& s) {
  const Value &data = s[0], &indices = s.ranked(1, data.rank(), data.rank());
  const Integer axis = resolve_axis(s.integer("axis"), data.rank());
  for (Integer other = 0; other < data.rank(); ++other) {
    if (other == axis || indices.shape[other] <= data.shape[other]) continue;
    refuse(ErrorCode::shape_mismatch, "indices has shape ", Dims(indices.shape), " and data ", Dims(data.shape),
           "; only on axis ", axis, " may the indices be longer");
  }
  return take_along(b, data, axis, checked_indices(b, indices, data.shape[axis]));
}

// What tuples of indices choose, with the data seen as a matrix that has a row for each possible tuple.
struct ChosenRows {
  ChosenRows(Builder& b, const Site& s, Integer batch_axes) {
    const Value &data = s.ranked(0, 1), &tuples = s.ranked(1, 1);
    fast::require_range("batch_dims", batch_axes, 0, std::min(data.rank(), tuples.rank()) - 1);
    const Integer length = tuples.shape.back(), end = batch_axes + length;
    fast::require_range("the last extent of indices", length, 0, data.rank() - batch_axes);
    shape.assign(tuples.shape.begin(), tuples.shape.end() - 1);
    Integers batches(data.shape.begin(), data.shape.begin() + batch_axes);
    if (!std::equal(batches.begin(), batches.end(), shape.begin())) {
      refuse(ErrorCode::shape_mismatch, "indices has shape ", Dims(tuples.shape), "; it must begin with ",
             Dims(batches));
    }
    batches.resize(shape.size(), 1);
    rows = broadcast(b.counting(batches), shape);
    for (Integer place = 0; place < length; ++place) {
      const Integer extent = data.shape[batch_axes + place];
      const Value indices = checked_indices(b, reshape(b, sliced(tuples, tuples.rank() - 1, place, 1), shape), extent);
      rows = arithmetic(b, "add", arithmetic(b, "mul", rows, b.number(DataType::int64, extent)), indices);
    }
    matrix = reshape(b, data, {cells_of(data.shape, 0, end), cells_of(data.shape, end, data.rank())});
    shape.insert(shape.end(), data.shape.begin() + end, data.shape.end());
  }

  Value matrix, rows;
  Integers shape;  // Of all that is chosen.
};

Results gather_nd(Builder& b, const Site& s) {
  const ChosenRows chosen(b, s, s.integer("batch_dims"));
  return reshape(b, take(b, chosen.matrix, 0, chosen.rows), chosen.shape);
}

// Without a function, each update replaces its row.
Value scatter_exactly(Builder& b, const Value& matrix, const Value& rows, const Value& updates, IntegerFunction fold) {
  const auto scatter = [fold](std::span<const Cells> in, const Cells& output) {
    operations::with_element(storage_of(output.value.type), [&]<class Element>(Element) {
      const Integer width = output.value.shape[1];
      std::copy_n(in[0].data<Element>(), output.value.size(), output.data<Element>());
      const Element* update = in[2].data<Element>();
      for (const Integer row : std::span(in[1].data<Integer>(), in[1].value.size())) {
        for (Element& cell : std::span(output.data<Element>() + row * width, width)) {
          if constexpr (std::is_integral_v<Element>) {
            cell = fold == nullptr ? *update++ : Element(narrowed(output.value.type, fold(cell, *update++)));
          } else {
            cell = *update++;
          }
        }
      }
    });
  };
  return b.loop(matrix.type, matrix.shape, {contiguous(b, matrix), contiguous(b, rows), contiguous(b, updates)},
                scatter);
}

Results scatter_nd(Builder& b, const Site& s) {
  const ChosenRows chosen(b, s, 0);
  const Integers shape{chosen.rows.size(), chosen.matrix.shape[1]};
  const Value updates = reshape(b, s.shaped(2, chosen.shape), shape);
  const std::string_view word = s.node.attributes.empty() ? "none" : s.word("reduction");
  if (word == "none" || !updates.is_float()) {
    const IntegerFunction fold = word == "none" ? nullptr : integer_function(word == "max" ? "maximum" : word);
    return reshape(b, scatter_exactly(b, chosen.matrix, chosen.rows, updates, fold), s[0].shape);
  }
  const std::string_view fold = word == "add" ? "sum" : word == "mul" ? "prod" : word == "max" ? "amax" : "amin";
  const Value rows = broadcast(reshape(b, chosen.rows, {shape[0], 1}), shape);
  const Value result =
      b.call("scatter_reduce", {chosen.matrix, rows, updates}, {{"dim", Integer{0}}, {"reduce", fold}});
  return reshape(b, result, s[0].shape);
}

Results triangle(Builder& b, const Site& s) {
  const Value& x = s.ranked(0, 2);
  if (x.size() == 0) return x;
  const Value diagonals = arithmetic(b, "sub", b.counting({x.shape.back()}), b.counting({x.shape.end()[-2], 1}));
  const Value chosen = s[1] ? s.scalar(1) : b.number(DataType::int64, 0);
  return select(b, comparison(b, s.integer("upper", 1) != 0 ? "ge" : "le", diagonals, chosen), x, b.number(x.type, 0));
}

}  // namespace

Operators indexing_operators() {
  return {
      {"Gather", 11, kAnyType, "data:T indices:I -> output:T", gather, {integer("axis")}},
      {"GatherElements", 11, kAnyType, "data:T indices:I -> output:T", gather_elements, {integer("axis")}},
      {"GatherND", 11, kAnyType, "data:T indices:I -> output:T", gather_nd, {integer("batch_dims").since(12)}},
      {"ScatterND",
       11,
       kAnyType,
       "data:T indices:I updates:T -> output:T",
       scatter_nd,
       {choice("reduction", {"none", "add", "mul", "max", "min"}).since(16)}},
      {"Trilu", 14, kAnyType, "input:T k:L? -> output:T", triangle, {flag("upper")}},
  };
}

}  // namespace samebits::graph
