#pragma once

// The shapes and windows of the pooling suite, drawn to reach each kernel and each of its edges.

#include <algorithm>
#include <cmath>
#include <limits>

#include "properties/support/equivalence.hpp"
#include "reference/mirrored/pool2d.hpp"
#include "reference/ops/pool.hpp"
#include "samebits/pool.hpp"

namespace samebits::properties {

using reference::Extents;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

struct PoolCase {
  Extents shape;
  PoolWindow window;

  std::int64_t height() const { return shape.end()[-2]; }
  std::int64_t width() const { return shape.back(); }
  Shape pooled() const { return pool2d_shape(shape, window); }
  reference::Window plain_window() const { return reference_window(window); }
};

inline PoolCase noted(const PoolCase& pooling) {
  const reference::Window window = pooling.plain_window();
  for (const reference::WindowAxis& axis : {window.rows, window.columns}) {
    note("kernel, stride, dilation, paddings " +
         list_text(Extents{axis.kernel, axis.stride, axis.dilation, axis.pad_before, axis.pad_after}));
  }
  note(window.ceil_mode ? "ceil mode" : "floor mode");
  return pooling;
}

// `[N, C, H, W]` with planes of at least this size, and large enough for the window.
inline PoolCase fitted(std::int64_t images, std::int64_t channels, Size2 plane, const PoolWindow& window) {
  const reference::Window plain = reference_window(window);
  const auto extent = [](std::int64_t least, const reference::WindowAxis& axis) {
    return std::max(least, axis.span() - axis.pad_before - axis.pad_after);
  };
  return noted({{images, channels, extent(plane.height, plain.rows), extent(plane.width, plain.columns)}, window});
}

inline Size2 draw_size(std::int64_t most) { return draw_bool() ? Size2{draw(1, most), draw(1, most)} : draw(1, most); }

inline Padding draw_padding(std::int64_t most) {
  return draw_bool() ? Padding{draw(0, most), draw(0, most), draw(0, most), draw(0, most)} : Padding{draw(0, most)};
}

inline PoolWindow draw_window() {
  return {draw_size(draw_from({3, 7})), draw_size(draw_from({2, 5})), draw_padding(draw_from({0, 2, 6})),
          draw_size(draw_from({1, 1, 3})), draw_one_in(3)};
}

// The windows that have kernels of their own.
inline PoolWindow draw_common_window() {
  const auto [kernel, stride] =
      draw_from<std::pair<int, int>>({{2, 1}, {2, 2}, {3, 2}, {3, 1}, {5, 1}, {3, 3}, {4, 4}});
  return {kernel, stride, draw_padding(kernel / 2), 1, draw_bool()};
}

inline PoolCase draw_case() {
  switch (draw(0, 10)) {
    case 0:
      return fitted(1, 1, draw_size(4), draw_window());
    case 1:  // Few planes, and tall.
      return fitted(1, draw(1, 3), {draw(10, 70), draw(1, 20)}, draw_window());
    case 2:
    case 3:
      return fitted(draw(1, 2), draw(1, 10), draw_size(14), draw_window());
    case 4: {
      const Size2 plane = draw_size(draw_from({8, 20}));
      return fitted(draw(1, 2), draw(1, 20), plane, {plane});
    }
    case 5:  // A plane may be empty.
      return fitted(draw(0, 2), draw(1, 3), {draw(0, 3), draw(0, 3)}, draw_window());
    case 6:
      return fitted(2, draw(4, 18), draw_size(9), draw_common_window());
    case 7:  // Narrow planes that a lane takes in pieces, or tiny ones that share a lane.
      return draw_bool()
                 ? fitted(1, draw(16, 20), {draw(20, 110), draw(1, 3)}, draw_common_window())
                 : fitted(2, draw(32, 70), draw_size(3), draw_bool() ? draw_common_window() : PoolWindow{draw_size(2)});
    default: {
      const PoolWindow window = draw_common_window();
      return fitted(draw(1, 2), draw(1, 3), {draw(1, 12), draw(4, draw_from({30, 70}) * window.stride->width)}, window);
    }
  }
}

// Cases past the usual sizes of blocks and tiles. Ceil mode keeps the reference off its slow mirror.
inline std::vector<PoolCase> large_cases() {
  const std::int64_t more = draw(0, 7);
  const auto ceil = [](PoolWindow window) {
    window.ceil_mode = true;
    return window;
  };
  return {
      {{3, 13, 90 + more, 131}, ceil({3, 2, 1})},                   // Strips in several blocks.
      {{1, 1, 70, 4200 + more}, ceil({5, 1, 2})},                   // Strips of one plane, cut by rows and columns.
      {{1, 2, 9000 + more, 17}, ceil({2, 2})},                      // Strips of more rows than a task takes.
      {{2, 45 + more, 30, 29}, ceil({7, 1, 3})},                    // Lanes across planes.
      {{1, 1, 200 + more, 1501}, ceil({4, 3, 2, {2, 1}})},          // Lanes across stretches of rows, in several tiles.
      {{9, 300 + more, 7, 7}, ceil({7})},                           // Global, in many batches of planes.
      {{1, 3, 1100 + more, 400}, ceil({{1100 + more, 400}})},       // Global, with more lines than are kept.
      {{2, 3, 3, 9000 + more}, ceil({{2, 5000}, Size2{1, 1000}})},  // A window wider than a tile.
      {{1, 3001 + more, 13, 13}, ceil({3, 2})},                     // Small planes.
      {{1, 9001 + more, 3, 4}, ceil({2, 2})},                       // Several planes in each lane.
      {{1, 35 + more, 700, 5}, ceil({{3, 2}, Size2{2, 1}, 2, {3, 1}})},  // Narrow planes, in pieces.
      {{1, 2, 300 + more, 300}, ceil({2, 70})},                          // Nearly all gaps.
      {{1, 2, 40 + more, 3}, ceil({{30, 200}, Size2{1, 4}, {0, 190}})},  // Too much padding for the kernels.
  };
}

// Zeros of both signs, ties and NaNs show a maximum's order, and so are drawn more often than for a sum.
inline std::vector<float> draw_pooled_values(std::int64_t count) {
  if (draw_bool()) return draw_values(count);
  std::vector<float> values = draw_values(draw_from({ValueKind::signed_zeros, ValueKind::small_integers}), count);
  if (count > 0 && draw_bool()) values[draw(0, count - 1)] = -kNan;
  return values;
}

inline reference::NanRule plain_rule(NanPolicy nan) {
  return nan == NanPolicy::ignore ? reference::NanRule::kIgnore : reference::NanRule::kPropagate;
}

inline reference::Divisor plain_rule(Divisor divisor) {
  return divisor == Divisor::exclude_padding ? reference::Divisor::kExcludePadding
                                             : reference::Divisor::kIncludePadding;
}

// The expected results come from the mirror wherever it covers the pooling, and from the plain loops elsewhere.
inline reference::Tensor expected_max_pool(const reference::Tensor& x, const PoolWindow& window, NanPolicy nan) {
  const reference::Window plain = reference_window(window);
  return reference::mirrored::covers_pooling(x.shape, plain)
             ? reference::mirrored::max_pool2d(x, plain, plain_rule(nan))
             : reference::max_pool2d(x, plain, plain_rule(nan));
}

inline reference::Tensor expected_avg_pool(const reference::Tensor& x, const PoolWindow& window, Divisor divisor) {
  const reference::Window plain = reference_window(window);
  return reference::mirrored::covers_pooling(x.shape, plain)
             ? reference::mirrored::avg_pool2d(x, plain, plain_rule(divisor))
             : reference::avg_pool2d(x, plain, plain_rule(divisor));
}

template <class Element, class Operation>
reference::TensorOf<Element> expected_pool(const reference::TensorOf<Element>& x, const PoolWindow& window,
                                           Operation operation, const Element& pad) {
  const reference::Window plain = reference_window(window);
  return reference::mirrored::covers_pooling(x.shape, plain) ? reference::mirrored::pool2d(x, plain, operation, pad)
                                                             : reference::pool2d(x, plain, operation, pad);
}

inline NanPolicy draw_nan_policy() { return draw_from({NanPolicy::propagate, NanPolicy::ignore}); }
inline Divisor draw_divisor() { return draw_from({Divisor::include_padding, Divisor::exclude_padding}); }

inline void count_forward_kernels(const Trace& trace) {
  for (const char* name : {"pool_strips", "pool_planes", "pool_small_planes", "pool_global", "pool_scalar"}) {
    count_kind(name, ran(trace, name));
  }
}

}  // namespace samebits::properties
