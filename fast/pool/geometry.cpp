#include "fast/pool/geometry.hpp"

#include "fast/runtime/validate.hpp"

namespace samebits::fast::pool {
namespace {

struct AxisNames {
  const char* extent;
  const char* kernel;
  const char* stride;
  const char* dilation;
  const char* pad_before;
  const char* pad_after;
};
constexpr AxisNames kRowNames{"height",          "kernel height", "stride height",
                              "dilation height", "top padding",   "bottom padding"};
constexpr AxisNames kColumnNames{"width",          "kernel width", "stride width",
                                 "dilation width", "left padding", "right padding"};

[[gnu::always_inline]] inline Axis checked_axis(const AxisNames& names, const index::PoolAxis<std::int64_t>& axis,
                                                bool ceil_mode) {
  require_range(names.kernel, axis.kernel, 1, kMaxWindowValue);
  require_range(names.stride, axis.stride, 1, kMaxWindowValue);
  require_range(names.dilation, axis.dilation, 1, kMaxWindowValue);
  require_range(names.pad_before, axis.pad_before, 0, kMaxWindowValue);
  require_range(names.pad_after, axis.pad_after, 0, kMaxWindowValue);
  const std::int64_t span = index::pool_span(axis);
  const std::int64_t padded = index::padded_extent(axis);
  if (span > kMaxPoolElements) {
    refuse(ErrorCode::limit_exceeded, "the window spans ", span, " cells of the ", names.extent, "; the limit is 2^34");
  }
  if (padded > kMaxPoolElements) {
    refuse(ErrorCode::limit_exceeded, "the padded ", names.extent, " is ", padded, "; the limit is 2^34");
  }
  const std::int64_t windows = index::window_count(axis, ceil_mode);
  if (windows < 1) {
    refuse(ErrorCode::invalid_argument, names.kernel, " is ", axis.kernel, " with dilation ", axis.dilation,
           ", so the window spans ", span, "; it must fit the padded ", names.extent, " of ", padded);
  }
  return {axis, windows};
}

}  // namespace

// Stands for: tensor_window.planes, tensor_window.leading
std::int64_t count_planes(const char* name, const Shape& shape) {
  count_elements(name, shape);
  if (shape.size() < 2) {
    refuse(ErrorCode::invalid_argument, name, " has shape ", shape, "; pooling needs at least 2 axes");
  }
  std::int64_t planes = 1;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) planes *= shape[axis];
  return planes;
}

// Stands for: tensor_window.geometry, tensor_window.pool_counts
Geometry checked_geometry(const Shape& input, const PoolWindow& window) {
  const std::int64_t planes = count_planes("input", input);
  const Size2 stride = window.stride.value_or(window.kernel);
  const Padding& padding = window.padding;
  const Geometry geometry{planes,
                          checked_axis(kRowNames,
                                       {input[input.size() - 2], window.kernel.height, stride.height,
                                        window.dilation.height, padding.top, padding.bottom},
                                       window.ceil_mode),
                          checked_axis(kColumnNames,
                                       {input[input.size() - 1], window.kernel.width, stride.width,
                                        window.dilation.width, padding.left, padding.right},
                                       window.ceil_mode)};
  std::int64_t outputs = 0;
  if (__builtin_mul_overflow(geometry.rows.windows, geometry.columns.windows, &outputs) ||
      __builtin_mul_overflow(outputs, planes, &outputs) || outputs > kMaxPoolElements) {
    refuse(ErrorCode::limit_exceeded, "the result has shape ", pooled_shape(input, geometry),
           "; a pooling may give at most 2^34 elements");
  }
  if (planes == 0) count_elements("the result", pooled_shape(input, geometry));
  return geometry;
}

Tiling tile_for(const Box& whole, int workers, std::int64_t most_columns, std::int64_t plane_multiple) {
  Tiling tiling{whole, {whole.planes, whole.rows, even_piece(whole.columns, most_columns)}};
  if (workers == 1) return tiling;
  // Enough that a worker which starts late leaves little undone. Planes are cut more finely, having no halo.
  const std::int64_t wanted = std::int64_t{4} * workers;
  tiling.each.planes = index::round_up(index::ceil_div(whole.planes, 4 * wanted), plane_multiple);
  tiling.each.rows = index::ceil_div(whole.rows, index::ceil_div(wanted, tiling.tasks()));
  tiling.each.columns = index::ceil_div(tiling.each.columns, index::ceil_div<std::int64_t>(workers, tiling.tasks()));
  return tiling;
}

std::int64_t sweep_nanoseconds(const Geometry& geometry, double tap_nanoseconds) {
  const auto taps = [](const Axis& axis) {
    return static_cast<double>(axis.windows) * static_cast<double>(std::min(axis.kernel, axis.extent) + 1);
  };
  const double lines = std::min(taps(geometry.rows), static_cast<double>(geometry.rows.extent));
  const double plane = lines * taps(geometry.columns) + taps(geometry.rows) * geometry.columns.windows;
  return static_cast<std::int64_t>(std::min(plane * geometry.planes * tap_nanoseconds, 1e15));
}

}  // namespace samebits::fast::pool
