// Softmaxes and norms.
#include "graph/operators/windows.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

// Before opset 13, all axes from `axis` on form one row.
void add_softmax(Operators& rows, std::string_view name, std::string_view operation) {
  const auto over_rest = [=](Builder& b, const Site& s) {
    const Value& x = s[0];
    const Integer axis = resolve_axis(s.integer("axis", 1), x.rank());
    const Value matrix = reshape(b, x, {cells_of(x.shape, 0, axis), cells_of(x.shape, axis, x.rank())});
    return reshape(b, b.call(operation, {matrix}), x.shape);
  };
  const auto along_axis = [=](Builder& b, const Site& s) {
    return b.call(operation, {s[0]}, {{"dim", resolve_axis(s.integer("axis", -1), s[0].rank())}});
  };
  rows.push_back({name, 11, kFloats, "input:T -> output:T", over_rest, {integer("axis")}});
  rows.push_back({name, 13, kFloats, "input:T -> output:T", along_axis, {integer("axis")}});
}

float epsilon_of(const Site& s) {
  const float epsilon = s.real("epsilon", 1e-5F);
  fast::require_finite_and_not_negative("epsilon", epsilon);
  return epsilon;
}

// The six steps of `batch_norm`. Written out, the scale is folded, and the rest joins the chain of the layer before.
Results batch_norm(Builder& b, const Site& s) {
  const Value& x = s.ranked(0, 1);
  const auto parameter = [&](std::size_t place) {
    return per_channel(s.shaped(place, {x.rank() > 1 ? x.shape[1] : 1}), x.rank());
  };
  const Value deviation = b.each("sqrt", {b.each("add", {parameter(4), b.real(epsilon_of(s))})});
  const Value scale = b.each("div", {parameter(1), deviation});
  return b.each("add", {b.each("mul", {b.each("sub", {x, parameter(3)}), scale}), parameter(2)});
}

Results instance_norm(Builder& b, const Site& s) {
  const Integers channels{s.ranked(0, 2).shape[1]};
  return b.call("instance_norm", {s[0], s.shaped(1, channels), s.shaped(2, channels)}, {{"eps", epsilon_of(s)}});
}

// Before opset 21, the scale and the bias have one number for each group.
Results group_norm(Builder& b, const Site& s) {
  const Integer channels = s.ranked(0, 2).shape[1], groups = s.integer("num_groups");
  if (groups < 1 || channels % groups != 0) {
    refuse(ErrorCode::invalid_argument, "num_groups is ", groups, "; it must divide the ", channels, " channels");
  }
  const auto parameter = [&](std::size_t place) {
    if (s.node.row->first_opset >= 21) return s.shaped(place, {channels});
    return reshape(b, broadcast(unsqueezed(s.shaped(place, {groups}), 1), {groups, channels / groups}), {channels});
  };
  return b.call("group_norm", {s[0], parameter(1), parameter(2)}, {{"num_groups", groups}, {"eps", epsilon_of(s)}});
}

// A scale or a bias that is not one number for each cell of a row is applied afterwards, with the same roundings.
Results row_norm(Builder& b, const Site& s, std::string_view operation) {
  const Value& x = s[0];
  const Integer axis = resolve_axis(s.integer("axis", -1), x.rank());
  const Integers row(x.shape.begin() + axis, x.shape.end());
  const bool fits = s[1].shape == row && (!s[2] || s[2].shape == row);
  const auto computed = b.call_for(s.wants(1) || s.wants(2) ? 3 : 1, operation, fits ? s.inputs : std::vector{x},
                                   {{"normalized_shape", Dims(row)}, {"eps", epsilon_of(s)}});
  Results results(computed[0]);
  if (!fits) results[0] = b.each("mul", {results[0], broadcast(s[1], x.shape)});
  if (!fits && s[2]) results[0] = b.each("add", {results[0], broadcast(s[2], x.shape)});
  Integers shape(x.shape.begin(), x.shape.begin() + axis);
  shape.resize(x.rank(), 1);
  for (std::size_t place = 1; place < computed.size(); ++place) results.push_back(reshape(b, computed[place], shape));
  return results;
}

Operator row_norm_row(std::string_view name, int since, std::string_view signature, std::string_view operation) {
  return {name,
          since,
          kFloats,
          signature,
          [=](Builder& b, const Site& s) { return row_norm(b, s, operation); },
          {integer("axis"), real("epsilon"), integer("stash_type", {kFloat32})}};
}

}  // namespace

Operators norm_operators() {
  constexpr std::string_view kScaled = "X:T scale:T B:T -> Y:T";
  const AttributeRule groups = integer("num_groups").required();
  Operators rows{
      {"BatchNormalization",
       11,
       kFloats,
       "X:T scale:T B:T input_mean:T input_var:T -> Y:T",
       batch_norm,
       {real("epsilon"), real("momentum"), integer("training_mode", {0}).since(14)}},
      {"InstanceNormalization", 11, kFloats, kScaled, instance_norm, {real("epsilon")}},
      {"GroupNormalization", 18, kFloats, kScaled, group_norm, {groups, real("epsilon")}},
      {"GroupNormalization",
       21,
       kFloats,
       kScaled,
       group_norm,
       {groups, real("epsilon"), integer("stash_type", {kFloat32})}},
      row_norm_row("LayerNormalization", 17, "X:T Scale:T B:T? -> Y:T Mean:F? InvStdDev:F?", "layer_norm"),
      row_norm_row("RMSNormalization", 23, "X:T scale:T -> Y:T", "rms_norm"),
  };
  add_softmax(rows, "Softmax", "softmax");
  add_softmax(rows, "LogSoftmax", "log_softmax");
  return rows;
}

}  // namespace samebits::graph
