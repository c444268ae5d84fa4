// Matrix products and convolutions.
#include "graph/operators/windows.hpp"
#include "samebits/matmul.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

Results matrix_product(Builder& b, const Site& s) {
  Value left = s[0], right = s[1];
  if (left.is_float()) return b.matmul(left, right);
  const Integers shape = matmul_shape(left.shape, right.shape).to_vector();
  if (left.rank() == 1) left = unsqueezed(left, 0);
  if (right.rank() == 1) right = unsqueezed(right, 1);
  left = unsqueezed(left, left.rank() - 1);
  right = unsqueezed(moved_axis(right, right.rank() - 2, right.rank() - 1), right.rank() - 2);
  return reshape(b, fold_last_axis(b, arithmetic(b, "mul", left, right), integer_function("add"), 0), shape);
}

Results general_product(Builder& b, const Site& s) {
  const auto oriented = [&](const Value& x, std::string_view flag) {
    return s.integer(flag) != 0 && x.rank() > 1 ? moved_axis(x, x.rank() - 2, x.rank() - 1) : x;
  };
  const auto scaled = [&](const Value& x, float factor) {
    return factor == 1 ? x : b.each("mul", {x, b.real(factor)});
  };
  const Value left = oriented(s.ranked(0, 1), "transA"), right = oriented(s.ranked(1, 2, 2), "transB");
  const Value product = scaled(b.matmul(left, right), s.real("alpha", 1));
  const float beta = s.real("beta", 1);
  if (!s[2] || beta == 0) return product;
  return b.each("add", {product, broadcast(scaled(s[2], beta), product.shape)});
}

std::vector<WindowAxis> conv_axes(const Site& s) {
  const Value& weight = s.ranked(1, 3, 5);
  const Integers kernel(weight.shape.begin() + 2, weight.shape.end());
  if (const Integers given = s.list("kernel_shape").value_or(kernel); given != kernel) {
    refuse(ErrorCode::shape_mismatch, "kernel_shape is ", Dims(given), "; W has shape ", Dims(weight.shape));
  }
  return window_axes(s, kernel);
}

Dims list_of(const std::vector<WindowAxis>& axes, Integer WindowAxis::*part) {
  Dims list;
  for (const WindowAxis& axis : axes) list.push_back(axis.*part);
  return list;
}

Results convolution(Builder& b, const Site& s) {
  std::vector<WindowAxis> axes = conv_axes(s);
  Value x = s[0];
  const Value& bias = s.shaped(2, {s[1].shape[0]});
  const Integer groups = s.integer("group", 1);
  if (axes.size() < 3) {
    const PoolWindow window = plane_window(axes);
    const ConvWindow plane{*window.stride, window.padding, window.dilation, groups};
    return from_planes(b.conv2d(as_planes(x), as_planes(s[1]), bias, plane), x.rank());
  }
  // Along three axes the operation pads both sides alike. Any more zeros are copied in, which gives the same products.
  for (Integer i = 0; i < 3; ++i) {
    const Integer both = std::min(axes[i].before, axes[i].after);
    x = pad_axis(b, x, 2 + i, std::exchange(axes[i].before, both) - both, axes[i].after - both, b.real(0));
  }
  return b.call("conv3d", {x, s[1], bias},
                {{"stride", list_of(axes, &WindowAxis::stride)},
                 {"padding", list_of(axes, &WindowAxis::before)},
                 {"dilation", list_of(axes, &WindowAxis::dilation)},
                 {"groups", groups}});
}

// All cells that a tap reaches are computed. Then the padding is cut off, and the bias added.
Results transposed_convolution(Builder& b, const Site& s) {
  std::vector<WindowAxis> axes = conv_axes(s);
  const Integer rank = std::ssize(axes);
  constexpr std::string_view kOperations[] = {"conv_transpose1d", "conv_transpose2d", "conv_transpose3d"};
  Value y = b.call(kOperations[rank - 1], {s[0], s[1]},
                   {{"stride", list_of(axes, &WindowAxis::stride)},
                    {"dilation", list_of(axes, &WindowAxis::dilation)},
                    {"groups", s.integer("group", 1)}});
  const Integers extra = s.per_axis("output_padding", rank, 0);
  Integers asked = s.list("output_shape").value_or(Integers());
  if (std::ssize(asked) == rank + 2) asked.erase(asked.begin(), asked.begin() + 2);
  if (!asked.empty()) require_length("output_shape", asked.size(), rank);
  const std::string_view mode = s.word("auto_pad");
  for (Integer i = 0; i < rank; ++i) {
    WindowAxis& axis = axes[i];
    if (!asked.empty() || mode.starts_with("SAME")) {
      const Integer extent = asked.empty() ? axis.extent * axis.stride : asked[i];
      fast::require_range("an extent of the output", extent, 1, kMaxElements);
      const Integer total = y.shape[2 + i] + extra[i] - extent;
      axis.share(std::max<Integer>(total, 0), mode == "SAME_UPPER");
      axis.after += std::min<Integer>(total, 0);
    }
    y = pad_axis(b, y, 2 + i, -axis.before, extra[i] - axis.after, b.real(0));
  }
  return s[2] ? b.each("add", {y, per_channel(s.shaped(2, {y.shape[1]}), y.rank())}) : y;
}

std::string_view too_many_axes(const Site& s) {
  return s.list("kernel_shape").value_or(Integers()).size() > 3 ? "more than three axes" : "";
}

std::vector<AttributeRule> conv_rules(std::vector<AttributeRule> rules) {
  rules.insert(rules.end(), {list("kernel_shape"), list("dilations"), integer("group")});
  return window_rules(std::move(rules));
}

}  // namespace

Operators product_operators() {
  return {
      {"MatMul", 11, kNumbers, "A:T B:T -> Y:T", matrix_product},
      {"Gemm",
       11,
       kFloats,
       "A:T B:T C:T? -> Y:T",
       general_product,
       {real("alpha"), real("beta"), integer("transA"), integer("transB")}},
      {"Conv", 11, kFloats, "X:T W:T B:T? -> Y:T", convolution, conv_rules({}), too_many_axes},
      {"ConvTranspose", 11, kFloats, "X:T W:T B:T? -> Y:T", transposed_convolution,
       conv_rules({list("output_padding"), list("output_shape")}), too_many_axes},
  };
}

}  // namespace samebits::graph
