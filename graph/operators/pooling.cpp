// Poolings. One or two axes go to the pooling kernels. For more, and for a maximum's indices, each axis in turn gathers
// its windows' taps and reduces them, from the last axis back, which is the same order.
#include <algorithm>
#include <cmath>

#include "graph/operators/windows.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

struct Pooling {
  std::vector<WindowAxis> axes;
  bool ceil_mode = false;

  Integer windows(const WindowAxis& axis) const {
    const Integer room = axis.before + axis.extent + axis.after - axis.span() + (ceil_mode ? axis.stride - 1 : 0);
    if (room < 0) {
      refuse(ErrorCode::shape_mismatch, "a window spans ", axis.span(), " cells; the padded axis has ",
             axis.before + axis.extent + axis.after);
    }
    const Integer last = room / axis.stride;
    return ceil_mode && last * axis.stride >= axis.before + axis.extent ? last : last + 1;
  }

  // `[taps, windows]` of `cell(place)`, where a place is counted from the input's first cell.
  template <class Function>
  Value taps(Builder& b, const WindowAxis& axis, const Function& cell) const {
    const Integer count = windows(axis);
    return b.generate<Integer>({axis.kernel, count}, [&](Integer i) {
      return cell(i % count * axis.stride + i / count * axis.dilation - axis.before);
    });
  }

  PoolWindow window() const {
    PoolWindow plane = plane_window(axes);
    plane.ceil_mode = ceil_mode;
    return plane;
  }
};

Pooling pooling_of(const Site& s) {
  if (s.node.row->attributes.empty()) {
    const Value& x = s.ranked(0, 3);
    Pooling global;
    for (Integer axis = 2; axis < x.rank(); ++axis) global.axes.push_back({x.shape[axis], x.shape[axis], 1, 1, 0, 0});
    return global;
  }
  return {window_axes(s, *s.list("kernel_shape")), s.integer("ceil_mode") != 0 && s.word("auto_pad") == "NOTSET"};
}

// The number of each cell in the whole tensor, where a plane may count along its first axis first.
Value cell_numbers(Builder& b, const Integers& shape, bool by_columns) {
  Integers axes = first_numbers(std::ssize(shape)), stored = shape;
  if (by_columns) std::reverse(axes.begin() + 2, axes.end());
  if (by_columns) std::reverse(stored.begin() + 2, stored.end());
  return permuted(b.counting(stored), axes);
}

Results max_pool(Builder& b, const Site& s) {
  const Pooling pooling = pooling_of(s);
  Value x = s[0];
  if (pooling.axes.size() < 3 && !s.wants(1))
    return from_planes(b.max_pool2d(as_planes(x), pooling.window()), x.rank());
  Value numbers = s.wants(1) ? cell_numbers(b, x.shape, s.integer("storage_order") != 0) : Value();
  for (Integer number = x.rank() - 1; number >= 2; --number) {
    const WindowAxis& axis = pooling.axes[number - 2];
    // A tap in the padding reads the window's nearest cell instead, so that it can win no tie. If there is none, it
    // reads a -inf that is put after the axis.
    const Value taps = pooling.taps(b, axis, [&](Integer place) {
      const Integer nearest = std::clamp<Integer>(place, 0, axis.extent - 1);
      const Integer away = (std::abs(place - nearest) + axis.dilation - 1) / axis.dilation * axis.dilation;
      return place < 0 ? place + away : place - away;
    });
    Integer* const cells = taps.data<Integer>();
    for (Integer i = 0, count = taps.shape[1]; i < taps.size(); ++i) {
      const Integer first = i % count * axis.stride - axis.before;
      const bool is_inside =
          cells[i] >= std::max<Integer>(first, 0) && cells[i] < std::min(first + axis.span(), axis.extent);
      if (!is_inside) cells[i] = axis.extent;
    }
    const Value windows = take(b, pad_axis(b, x, number, 0, 1, b.real(-HUGE_VALF)), number, taps);
    x = b.call("amax", {windows}, {{"dim", Dims{number}}});
    if (!numbers) continue;
    const Value chosen = b.call("argmax", {windows}, {{"dim", Dims{number}}, {"keepdim", true}});
    numbers = take(b, pad_axis(b, numbers, number, 0, 1, b.number(DataType::int64, -1)), number, taps);
    numbers = reshape(b, take_along(b, numbers, number, chosen), x.shape);
  }
  return {x, numbers};
}

Results average_pool(Builder& b, const Site& s) {
  const Pooling pooling = pooling_of(s);
  const bool counts_padding = s.integer("count_include_pad") != 0;
  Value x = s[0];
  if (pooling.axes.size() < 3)
    return from_planes(b.pool2d("avg_pool2d", as_planes(x), pooling.window(), {"count_include_pad", counts_padding}),
                       x.rank());
  Value counts = b.number(DataType::int64, 1);
  for (Integer number = x.rank() - 1; number >= 2; --number) {
    const WindowAxis& axis = pooling.axes[number - 2];
    const auto is_inside = [&](Integer place) { return place >= 0 && place < axis.extent; };
    const Value taps = pooling.taps(b, axis, [&](Integer place) { return is_inside(place) ? place : axis.extent; });
    x = b.call("sum", {take(b, pad_axis(b, x, number, 0, 1, b.real(0)), number, taps)}, {{"dim", Dims{number}}});
    const Value counted = pooling.taps(
        b, axis, [&](Integer place) { return counts_padding ? place < axis.extent + axis.after : is_inside(place); });
    const Value along = fold_last_axis(b, permuted(counted, {1, 0}), integer_function("add"), 0);
    counts = arithmetic(b, "mul", per_channel(along, counts.rank() + 2), counts);
  }
  return b.each("div", {x, cast(b, arithmetic(b, "maximum", counts, b.number(DataType::int64, 1)), DataType::float32)});
}

// ONNX's tests count the cells that a last dilated window has past the padding. Other runtimes count no such cell.
std::string_view disputed_count(const Site& s) {
  const bool is_dilated =
      std::ranges::any_of(s.list("dilations").value_or(Integers()), [](Integer step) { return step != 1; });
  const bool is_disputed = is_dilated && s.integer("ceil_mode") != 0 && s.integer("count_include_pad") != 0;
  return is_disputed ? "dilations, ceil_mode and count_include_pad together" : "";
}

}  // namespace

Operators pooling_operators() {
  return {
      {"MaxPool", 11, kFloats, "X:T -> Y:T Indices:L?", max_pool,
       window_rules({list("kernel_shape").required(), list("dilations"), flag("ceil_mode"), flag("storage_order")})},
      {"AveragePool", 11, kFloats, "X:T -> Y:T", average_pool,
       window_rules({list("kernel_shape").required(), list("dilations").since(19), flag("ceil_mode"),
                     flag("count_include_pad")}),
       disputed_count},
      {"GlobalMaxPool", 11, kFloats, "X:T -> Y:T", max_pool},
      {"GlobalAveragePool", 11, kFloats, "X:T -> Y:T", average_pool},
  };
}

}  // namespace samebits::graph
