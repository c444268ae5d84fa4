#include "properties/support/drawn_lines.hpp"

#include <algorithm>
#include <vector>

#include "properties/support/property.hpp"

namespace samebits::properties {
namespace {

using Numbers = std::vector<std::int64_t>;
using std::to_string;

// Extents up to `most`, in a drawn order of preference, whose product is at most `size`.
Numbers draw_extents(const Numbers& most, std::int64_t size) {
  Numbers extents = most;
  for (const std::int64_t axis : draw_permutation(std::ssize(most))) {
    const std::int64_t bound = draw_from<std::int64_t>({4, (most[axis] + 3) / 4, most[axis], most[axis]});
    extents[axis] = draw(1, std::clamp<std::int64_t>(size, 1, std::min(bound, most[axis])));
    size /= extents[axis];
  }
  return extents;
}

Numbers draw_any_shape(std::int64_t least_rank, std::int64_t size) {
  Numbers shape = draw_extents(Numbers(draw(least_rank, 4), draw_from<std::int64_t>({9, 70, size})), size);
  if (draw_one_in(25)) shape[draw(0, std::ssize(shape) - 1)] = 0;
  return shape;
}

// Loses some leading axes, and has 1 for some others.
Numbers draw_broadcast_from(Numbers shape) {
  for (std::int64_t& extent : shape) extent = draw_one_in(4) ? 1 : extent;
  if (draw_one_in(3)) shape.erase(shape.begin(), shape.begin() + draw(0, std::ssize(shape) - 1));
  return shape;
}

Numbers joined(Numbers first, const Numbers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Numbers draw_list(std::int64_t count, std::int64_t least, std::int64_t most) {
  Numbers list;
  while (std::ssize(list) < count) list.push_back(draw(least, most));
  return list;
}

std::string key(const std::string& name, const Numbers& numbers) { return " " + name + "=" + commas(numbers); }
std::string maybe(const std::string& setting) { return draw_bool() ? " " + setting : ""; }
std::string maybe(const std::string& name, const Numbers& numbers) { return draw_bool() ? key(name, numbers) : ""; }
std::string one_of(const std::string& name, std::initializer_list<const char*> values) {
  return " " + name + "=" + draw_from(values);
}
std::int64_t draw_axis(const Numbers& shape) { return draw(-std::ssize(shape), std::ssize(shape) - 1); }
std::int64_t rank_in(const std::string& name) { return name[name.size() - 2] - '0'; }

}  // namespace

std::string commas(std::span<const std::int64_t> numbers) {
  std::string text;
  for (const std::int64_t number : numbers) text += (text.empty() ? "" : ",") + to_string(number);
  return text;
}

std::string unary_line(const std::string& name, std::int64_t size) {
  const std::string line = name + " " + commas(draw_any_shape(1, size));
  if (name == "gelu") return line + maybe("approximate=tanh");
  if (name == "softplus") return line + maybe("beta=-0.7") + maybe("threshold=0.5");
  if (name == "leaky_relu") return line + maybe("negative_slope=-3");
  if (name == "elu") return line + maybe("alpha=0.3");
  return name == "clamp" ? line + maybe("min=0") + one_of("max", {"none", "-0", "-1", "0.5"}) : line;
}

std::string broadcasting_line(const std::string& name, std::int64_t size) {
  const Numbers shape = draw_any_shape(1, size);
  return name + " " + commas(draw_broadcast_from(shape)) + key("other", draw_broadcast_from(shape)) +
         (name == "where" ? key("condition", draw_broadcast_from(shape)) : "");
}

std::string reduction_line(const std::string& name, std::int64_t size) {
  const Numbers shape = draw_any_shape(1, size);
  Numbers axes = draw_permutation(std::ssize(shape));
  axes.resize(draw(1, std::ssize(shape)));
  std::string line = name + " " + commas(shape) + (draw_one_in(5) ? "" : key("dim", axes)) + maybe("keepdim=true");
  if (name == "mean") line += maybe("group=5");
  if (name == "var") line += one_of("correction", {"1", "0", "2.5"});
  if (name == "vector_norm") line += one_of("ord", {"2", "2", "1", "0", "inf", "-inf", "3", "-0.5"});
  return line;
}

std::string along_axis_line(const std::string& name, std::int64_t size) {
  const Numbers shape = draw_any_shape(1, size);
  const std::int64_t axis = draw_bool() ? -1 : draw_axis(shape);
  const std::string line = name + " " + commas(shape) + key("dim", {axis});
  if (name == "sort") return line + maybe("descending=true");
  if (name != "topk") return line;
  const std::int64_t length = shape[axis < 0 ? axis + shape.size() : axis];
  return line + key("k", {draw(0, draw_bool() ? length + 1 : 3)}) + maybe("largest=false");
}

std::string norm_line(const std::string& name, std::int64_t size) {
  Numbers shape = draw_any_shape(2, size), parameters(shape.end() - draw(1, std::ssize(shape)), shape.end());
  std::string settings = key("normalized_shape", parameters);
  if (name == "group_norm" || name == "instance_norm") {
    const std::int64_t groups = draw(1, 3);
    shape[1] = (shape[1] + groups - 1) / groups * groups;
    parameters = {shape[1]};
    settings = name == "group_norm" ? key("num_groups", {groups}) : "";
  }
  return name + " " + commas(shape) + settings + maybe("weight", parameters) +
         (name == "rms_norm" ? "" : maybe("bias", parameters)) + maybe("eps=0");
}

std::string conv_line(const std::string& name, std::int64_t size) {
  const std::int64_t rank = rank_in(name), groups = draw(1, 2);
  const bool is_transposed = name.starts_with("conv_transpose");
  const Numbers kernel = draw_extents(Numbers(rank, 4), 12), stride = draw_list(rank, 1, draw(1, 3));
  const Numbers counts = draw_extents(joined({2, 5, 18}, Numbers(rank, 12)), size / 12 / groups);
  const std::int64_t inputs = counts[1], outputs = counts[2];
  Numbers shape = joined({counts[0], groups * inputs}, {counts.begin() + 3, counts.end()}), more;
  if (draw_one_in(5)) shape.erase(shape.begin());
  for (const std::int64_t step : stride) more.push_back(draw(0, step - 1));
  const Numbers channels = is_transposed ? Numbers{groups * inputs, outputs} : Numbers{groups * outputs, inputs};
  return name + " " + commas(shape) + key("weight", joined(channels, kernel)) + maybe("bias", {groups * outputs}) +
         key("stride", stride) + key("padding", draw_list(rank, 0, is_transposed ? 1 : 3)) +
         maybe("dilation", draw_list(rank, 1, 2)) + key("groups", {groups}) +
         (is_transposed ? key("output_padding", more) : "") + maybe("fused=true");
}

std::string pool_line(const std::string& name, std::int64_t size) {
  const std::int64_t rank = rank_in(name);
  const std::string line =
      name + " " + commas(draw_extents(joined(Numbers(draw(0, 2), 4), Numbers(rank, 24)), size / 4));
  if (name.starts_with("adaptive")) return line + key("output_size", draw_extents(Numbers(rank, 20), 60));
  return line + key("kernel_size", draw_list(rank, 1, 3)) + maybe("stride", draw_list(rank, 1, 3)) +
         key("padding", draw_list(rank, 0, 2)) + maybe("ceil_mode=true") +
         (name.starts_with("max") ? maybe("dilation", draw_list(rank, 1, 2)) : maybe("count_include_pad=false"));
}

std::string attention_line(std::int64_t size) {
  const Numbers counts = draw_extents({2, 2, 3, 150, 90}, size / 16);
  const std::int64_t heads = counts[1] * counts[2], queries = counts[3], keys = draw_one_in(30) ? 0 : counts[4];
  const std::int64_t depth = draw(1, draw_from({5, 20})), width = draw(1, draw_from({5, 20, 36}));
  const bool is_grouped = draw_bool();
  const Numbers leading =
      is_grouped ? Numbers{draw_bool() ? counts[0] : 1, counts[1]} : draw_broadcast_from({counts[0], heads});
  const Numbers scores{counts[0], heads, queries, keys};
  return "scaled_dot_product_attention " + commas({counts[0], heads, queries, depth}) +
         key("key", joined(leading, {keys, depth})) + key("value", joined(leading, {keys, width})) +
         maybe("attn_mask", draw_broadcast_from(scores)) +
         (draw_one_in(3) ? key("attn_bias", draw_broadcast_from(scores)) : "") +
         (draw_one_in(3) ? " is_causal=true" : "") + maybe("scale=0.3") + (is_grouped ? " enable_gqa=true" : "") +
         maybe("fused=true");
}

std::string resize_line(std::int64_t size) {
  const std::int64_t rank = draw(1, 3);
  const Numbers shape = draw_extents(joined({2, 3}, Numbers(rank, 30)), size / 16);
  const std::string mode = draw_from<std::string>({"nearest", "nearest-exact", "linear", "bicubic"});
  Numbers to = draw_extents(Numbers(rank, 30), size / 16);
  for (std::int64_t axis = 0; axis < rank; ++axis) to[axis] = draw_one_in(5) ? shape[2 + axis] : to[axis];
  return "interpolate " + commas(shape) + " mode=" + mode +
         (draw_bool() ? key("size", to) : one_of("scale_factor", {"2", "2.01", "1", "1.2", "0.7", "0.3"})) +
         (mode.starts_with("nearest") ? "" : maybe("align_corners=true") + maybe("antialias=true"));
}

ScatterLine scatter_line(std::int64_t size) {
  const Numbers shape = draw_any_shape(1, size / 4);
  const std::int64_t axis = draw(0, std::ssize(shape) - 1);
  Numbers source = shape;
  source[axis] = draw(0, 3 * shape[axis]);
  const std::string name = draw_from<std::string>({"scatter", "scatter_add", "scatter_reduce", "scatter_reduce"});
  return {name + " " + commas(shape) + key("dim", {axis}) + key("index", source) + key("src", source) +
              (name == "scatter_reduce" ? one_of("reduce", {"prod", "amax", "amin"}) : ""),
          std::max<std::int64_t>(shape[axis], 1)};
}

}  // namespace samebits::properties
