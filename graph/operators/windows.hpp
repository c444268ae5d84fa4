// What convolutions and poolings share: a window along each axis after `[N, C]`.
#pragma once

#include "graph/operators/operator.hpp"

namespace samebits::graph {

struct WindowAxis {
  std::int64_t extent, kernel, stride, dilation, before, after;

  std::int64_t span() const { return dilation * (kernel - 1) + 1; }
  // Splits the padding that `auto_pad` asks for.
  void share(std::int64_t total, bool more_after) {
    before = more_after ? total >> 1 : total - (total >> 1);
    after = total - before;
  }
};

// The node's attributes for its first input, with `auto_pad` worked out as for a convolution.
inline std::vector<WindowAxis> window_axes(const Site& s, const Integers& kernel) {
  const std::int64_t rank = std::ssize(kernel);
  const Value& x = s.ranked(0, std::max<std::int64_t>(rank + 2, 3), rank + 2);
  const Integers strides = s.per_axis("strides", rank, 1), dilations = s.per_axis("dilations", rank, 1);
  const Integers pads = s.per_axis("pads", 2 * rank, 0);
  const std::string_view mode = s.word("auto_pad");
  std::vector<WindowAxis> axes;
  for (std::int64_t i = 0; i < rank; ++i) {
    fast::require_range("an extent of the kernel", kernel[i], 1, kMaxWindowValue);
    fast::require_range("an extent of the input", x.shape[2 + i], 1, kMaxWindowValue);
    WindowAxis axis{x.shape[2 + i], kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]};
    fast::require_range("the span of the kernel", axis.span(), 1, kMaxWindowValue);
    const std::int64_t covered = (axis.extent - 1) / axis.stride * axis.stride + axis.span();
    if (mode == "VALID") axis.share(0, true);
    if (mode.starts_with("SAME")) axis.share(std::max<std::int64_t>(covered - axis.extent, 0), mode == "SAME_UPPER");
    axes.push_back(axis);
  }
  return axes;
}

inline std::vector<AttributeRule> window_rules(std::vector<AttributeRule> rules) {
  rules.insert(rules.end(),
               {list("strides"), list("pads"), choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"})});
  return rules;
}

// One or two axes as the window of a plane. A single axis is a plane of one row.
inline PoolWindow plane_window(const std::vector<WindowAxis>& axes) {
  const WindowAxis rows = axes.size() == 2 ? axes[0] : WindowAxis{1, 1, 1, 1, 0, 0}, columns = axes.back();
  return {{rows.kernel, columns.kernel},
          Size2(rows.stride, columns.stride),
          {rows.before, columns.before, rows.after, columns.after},
          {rows.dilation, columns.dilation}};
}
inline Value as_planes(const Value& x) { return x.rank() == 3 ? unsqueezed(x, 2) : x; }
inline Value from_planes(const Value& y, std::int64_t rank) {
  return rank == 3 ? *reshaped_view(y, {y.shape[0], y.shape[1], y.shape[3]}) : y;
}

// A `[C]` that broadcasts over `[N, C, ...]`.
inline Value per_channel(Value parameter, std::int64_t rank) {
  while (parameter.rank() + 1 < rank) parameter = unsqueezed(parameter, 1);
  return parameter;
}

}  // namespace samebits::graph
