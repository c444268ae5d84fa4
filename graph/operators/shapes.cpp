// The operators that make tensors, or rearrange them whatever their elements are.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/operators/operator.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

Results range(Builder& b, const Site& s) {
  const Value start = s.scalar(0), limit = s.scalar(1), delta = s.scalar(2);
  const auto bounded = [](auto count) { return count < kMaxElements ? Integer(count) : kMaxElements; };
  const bool is_zero = start.is_float() ? *delta.data<float>() == 0 : *delta.data<Integer>() == 0;
  if (is_zero) refuse(ErrorCode::invalid_argument, "delta is 0; the range would never end");
  Integer count = 0;
  if (start.is_float()) {
    const double steps = std::ceil(double(*limit.data<float>() - *start.data<float>()) / *delta.data<float>());
    if (std::isnan(steps)) refuse(ErrorCode::invalid_argument, "the length of the range is NaN; it must be a number");
    count = bounded(std::max(steps, 0.0));
  } else {
    const __int128 step = *delta.data<Integer>(), span = __int128{*limit.data<Integer>()} - *start.data<Integer>();
    count = bounded(std::max<__int128>((span + step - (step > 0 ? 1 : -1)) / step, 0));
  }
  return arithmetic(b, "add", arithmetic(b, "mul", cast(b, b.counting({count}), start.type), delta), start);
}

// As in a Python slice.
Integer clamped(Integer place, Integer extent, Integer least, Integer most) {
  return std::max(std::min(place < 0 ? place + extent : place, most), least);
}

Results shape_of(Builder& b, const Site& s) {
  const Integer rank = s[0].rank(), first = clamped(s.integer("start"), rank, 0, rank);
  return b.generate<Integer>({clamped(s.integer("end", rank), rank, first, rank) - first},
                             [&](Integer axis) { return s[0].shape[first + axis]; });
}

Results reshaped(Builder& b, const Site& s) {
  const Value& x = s[0];
  const Integers given = *s.list(b, "shape");
  const auto refuse_shape = [&](std::string_view rule) {
    refuse(ErrorCode::shape_mismatch, "shape is ", Dims(given), " and data has shape ", Dims(x.shape), "; ", rule);
  };
  Integers shape = given;
  for (Integer axis = 0; axis < std::ssize(shape) && s.integer("allowzero") == 0; ++axis) {
    if (shape[axis] == 0 && axis >= x.rank()) refuse_shape("a 0 must stand where data has an axis");
    if (shape[axis] == 0) shape[axis] = x.shape[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const Integer others = fast::count_elements("the result", shape);
    if (others == 0) refuse_shape("a -1 cannot be worked out beside a 0");
    *open = x.size() / others;
  }
  if (fast::count_elements("the result", shape) != x.size()) refuse_shape("they must have as many elements");
  return reshape(b, x, shape);
}

Results flattened(Builder& b, const Site& s) {
  const Value& x = s[0];
  const Integer given = s.integer("axis", 1), axis = given == x.rank() ? given : resolve_axis(given, x.rank());
  return reshape(b, x, {cells_of(x.shape, 0, axis), cells_of(x.shape, axis, x.rank())});
}

Results squeeze(Builder& b, const Site& s) {
  const Value& x = s[0];
  const Integers axes = resolve_axes(s.list(b, "axes").value_or(Integers()), x.rank());
  Integers shape;
  for (Integer axis = 0; axis < x.rank(); ++axis) {
    const bool goes = axes.empty() ? x.shape[axis] == 1 : std::ranges::count(axes, axis) > 0;
    if (goes && x.shape[axis] != 1) {
      refuse(ErrorCode::shape_mismatch, "data has shape ", Dims(x.shape), "; axis ", axis, " must have extent 1");
    }
    if (!goes) shape.push_back(x.shape[axis]);
  }
  return reshape(b, x, shape);
}

Results unsqueeze(Builder& b, const Site& s) {
  Value x = s[0];
  Integers axes = *s.list(b, "axes");
  fast::require_range("the rank of the result", x.rank() + std::ssize(axes), 0, kMaxRank);
  axes = resolve_axes(axes, x.rank() + std::ssize(axes));
  std::ranges::sort(axes);
  for (const Integer axis : axes) x = unsqueezed(x, axis);
  return x;
}

Results transpose(Builder& /*b*/, const Site& s) {
  const Integers forward = first_numbers(s[0].rank());
  const Integers axes = s.list("perm").value_or(Integers(forward.rbegin(), forward.rend()));
  require_length("perm", axes.size(), s[0].rank());
  return permuted(s[0], resolve_axes(axes, s[0].rank()));
}

Results split(Builder& b, const Site& s) {
  const Value& x = s[0];
  const Integer axis = resolve_axis(s.integer("axis"), x.rank()), extent = x.shape[axis];
  const Integer parts = std::ssize(s.node.outputs), even = (extent + parts - 1) / parts;
  if (const Integer asked = s.integer("num_outputs", parts); asked != parts) {
    refuse(ErrorCode::invalid_argument, "num_outputs is ", asked, "; the node has ", parts, " outputs");
  }
  Integers sizes = s.list(b, "split").value_or(Integers());
  if (sizes.empty()) {
    // Only the newest form lets the last parts be short.
    const bool may_be_uneven = s.integer("num_outputs") != 0;
    for (Integer part = 0; part < parts; ++part) {
      sizes.push_back(may_be_uneven ? std::clamp<Integer>(extent - part * even, 0, even) : even);
    }
  }
  require_length("split", sizes.size(), parts);
  for (const Integer size : sizes) fast::require_range("the extent of a part", size, 0, extent);
  if (const __int128 total = std::accumulate(sizes.begin(), sizes.end(), __int128{0}); total != extent) {
    refuse(ErrorCode::shape_mismatch, "the parts have ", Integer(total), " cells; axis ", axis, " has ", extent);
  }
  Results results;
  Integer first = 0;
  for (const Integer size : sizes) results.push_back(sliced(x, axis, std::exchange(first, first + size), size));
  return results;
}

Results slice(Builder& b, const Site& s) {
  Value x = s[0];
  const Integers starts = *s.list(b, "starts"), ends = *s.list(b, "ends");
  const Integer count = std::ssize(starts);
  const Integers axes = resolve_axes(s.list(b, "axes").value_or(first_numbers(count)), x.rank());
  const Integers steps = s.list(b, "steps").value_or(Integers(count, 1));
  require_length("ends", ends.size(), count);
  require_length("axes", axes.size(), count);
  require_length("steps", steps.size(), count);
  for (Integer i = 0; i < count; ++i) {
    if (steps[i] == 0) refuse(ErrorCode::invalid_argument, "steps is ", Dims(steps), "; no step may be 0");
    const Integer extent = x.shape[axes[i]], step = std::clamp(steps[i], -kMaxElements, kMaxElements);
    if (extent == 0) continue;
    const Integer last = step > 0 ? extent : extent - 1, first = clamped(starts[i], extent, 0, last);
    const Integer span = (clamped(ends[i], extent, step > 0 ? 0 : -1, last) - first) * (step > 0 ? 1 : -1);
    x = sliced(x, axes[i], first, span > 0 ? (span - 1) / std::abs(step) + 1 : 0, step);
  }
  return x;
}

Results expand(Builder& b, const Site& s) {
  return broadcast(s[0], common_shape(std::array{s[0], Value{.shape = *s.list(b, "shape")}}));
}

Results tile(Builder& b, const Site& s) {
  Value x = s[0];
  const Integers repeats = *s.list(b, "repeats");
  require_length("repeats", repeats.size(), x.rank());
  Integers shape = x.shape;
  for (Integer axis = x.rank(); axis-- > 0;) {
    if (repeats[axis] == 1) continue;
    x = unsqueezed(x, axis);
    Integers repeated = x.shape;
    repeated[axis] = repeats[axis];
    x = broadcast(x, repeated);
    shape[axis] *= repeats[axis];
  }
  return reshape(b, x, shape);
}

// The cell of an axis that a place before or after it shows.
Integer padded_cell(std::string_view mode, Integer place, Integer extent) {
  if (mode == "edge") return std::clamp<Integer>(place, 0, extent - 1);
  const Integer period = mode == "wrap" ? extent : std::max<Integer>(2 * extent - 2, 1);
  const Integer phase = (place % period + period) % period;
  return phase < extent ? phase : period - phase;
}

Results pad(Builder& b, const Site& s) {
  Value x = s[0];
  const Integers pads = *s.list(b, "pads");
  const Integers axes = resolve_axes(s.list(b, "axes").value_or(first_numbers(x.rank())), x.rank());
  require_length("pads", pads.size(), 2 * std::ssize(axes));
  for (const Integer cells : pads) fast::require_range("a pad", cells, -kMaxElements, kMaxElements);
  const Value fill = s[2] && s[2].size() > 0 ? s.scalar(2) : b.number(x.type, 0);
  const std::string_view mode = s.word("mode");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Integer axis = axes[i], before = std::max<Integer>(pads[i], 0);
    const Integer after = std::max<Integer>(pads[axes.size() + i], 0);
    if (mode == "constant") {
      x = pad_axis(b, x, axis, pads[i], pads[axes.size() + i], fill);
      continue;
    }
    x = pad_axis(b, x, axis, pads[i] - before, pads[axes.size() + i] - after, fill);
    if (before + after == 0) continue;
    const Integer extent = x.shape[axis];
    if (extent == 0) refuse(ErrorCode::invalid_argument, "axis ", axis, " is empty; mode '", mode, "' needs a cell");
    x = take(b, x, axis, b.generate<Integer>({before + extent + after}, [&](Integer place) {
      return padded_cell(mode, place - before, extent);
    }));
  }
  return x;
}

Results depth_to_space(Builder& b, const Site& s) {
  const Value& x = s.ranked(0, 4, 4);
  const Integer block = s.integer("blocksize"), images = x.shape[0], height = x.shape[2], width = x.shape[3];
  fast::require_range("blocksize", block, 1, 1 << 20);
  const Integer channels = x.shape[1] / (block * block);
  if (channels * block * block != x.shape[1]) {
    refuse(ErrorCode::shape_mismatch, "blocksize is ", block, "; its square must divide the ", x.shape[1], " channels");
  }
  const Value blocks =
      s.word("mode") == "DCR"
          ? permuted(reshape(b, x, {images, block, block, channels, height, width}), {0, 3, 4, 1, 5, 2})
          : permuted(reshape(b, x, {images, channels, block, block, height, width}), {0, 1, 4, 2, 5, 3});
  return reshape(b, blocks, {images, channels, height * block, width * block});
}

// The checks have refused a dropout that may be training.
Results dropout(Builder& b, const Site& s) { return {s[0], broadcast(b.number(DataType::boolean, 1), s[0].shape)}; }

Results constant_of_shape(Builder& b, const Site& s) {
  const Value fill = s.node.tensor ? s.node.tensor : b.real(0);
  require_length("value", fill.size(), 1);
  return broadcast(reshape(b, fill, {}), *s.list(b, "input"));
}

}  // namespace

Operators shape_operators() {
  const AttributeRule value{"value", AttributeRule::tensor};
  return {
      {"Constant",
       11,
       kAnyType,
       "-> output:V",
       [](Builder&, const Site& s) { return s.node.tensor; },
       {value, integer("value_int").since(12), list("value_ints").since(12), real("value_float").since(12),
        AttributeRule{"value_floats", AttributeRule::reals}.since(12)}},
      {"ConstantOfShape", 11, kAnyType, "input:L! -> output:V", constant_of_shape, {value}},
      {"Range", 11, kNumbers, "start:T! limit:T! delta:T! -> output:T", range, {integer("stash_type").since(27)}},
      {"Shape", 11, kAnyType, "data:T~ -> shape:L", shape_of, {integer("start").since(15), integer("end").since(15)}},
      {"Size", 11, kAnyType, "data:T~ -> size:L",
       [](Builder& b, const Site& s) { return b.number(DataType::int64, s[0].size()); }},
      {"Identity", 11, kAnyType, "input:T -> output:T", [](Builder&, const Site& s) { return s[0]; }},
      {"Dropout", 11, kFloats, "data:T -> output:T mask:B?", dropout, {real("ratio")}},
      {"Dropout", 12, kFloats, "data:T ratio:F?~ training_mode:B?~ -> output:T mask:B?", dropout, {integer("seed")}},
      {"Reshape", 11, kAnyType, "data:T shape:L! -> reshaped:T", reshaped, {flag("allowzero").since(14)}},
      {"Flatten", 11, kAnyType, "input:T -> output:T", flattened, {integer("axis")}},
      {"Squeeze", 11, kAnyType, "data:T -> squeezed:T", squeeze, {list("axes")}},
      {"Squeeze", 13, kAnyType, "data:T axes:L?! -> squeezed:T", squeeze},
      {"Unsqueeze", 11, kAnyType, "data:T -> expanded:T", unsqueeze, {list("axes").required()}},
      {"Unsqueeze", 13, kAnyType, "data:T axes:L! -> expanded:T", unsqueeze},
      {"Transpose", 11, kAnyType, "data:T -> transposed:T", transpose, {list("perm")}},
      {"Concat",
       11,
       kAnyType,
       "inputs:T* -> result:T",
       [](Builder& b, const Site& s) { return concatenate(b, s.inputs, resolve_axis(s.integer("axis"), s[0].rank())); },
       {integer("axis").required()}},
      {"Split", 11, kAnyType, "input:T -> outputs:T*", split, {integer("axis"), list("split")}},
      {"Split",
       13,
       kAnyType,
       "input:T split:L?! -> outputs:T*",
       split,
       {integer("axis"), integer("num_outputs").since(18)}},
      {"Slice", 11, kAnyType, "data:T starts:I! ends:I! axes:I?! steps:I?! -> output:T", slice},
      {"Expand", 11, kAnyType, "input:T shape:L! -> output:T", expand},
      {"Tile", 11, kAnyType, "input:T repeats:L! -> output:T", tile},
      {"Pad",
       11,
       kAnyType,
       "data:T pads:L! constant_value:T? -> output:T",
       pad,
       {choice("mode", {"constant", "reflect", "edge"})}},
      {"Pad",
       18,
       kAnyType,
       "data:T pads:L! constant_value:T? axes:I?! -> output:T",
       pad,
       {choice("mode", {"constant", "reflect", "edge", "wrap"})}},
      {"DepthToSpace",
       11,
       kAnyType,
       "input:T -> output:T",
       depth_to_space,
       {integer("blocksize").required(), choice("mode", {"DCR", "CRD"})}},
  };
}

}  // namespace samebits::graph
