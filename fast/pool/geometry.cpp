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

Axis checked_depth(const index::PoolAxis<std::int64_t>& axis, bool ceil_mode) {
  return checked_axis({"depth", "kernel depth", "stride depth", "dilation depth", "front padding", "back padding"},
                      axis, ceil_mode);
}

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

std::string describe(const Geometry& geometry) {
  const Axis& rows = geometry.rows;
  const Axis& columns = geometry.columns;
  return fields("input", Dims{geometry.planes, rows.extent, columns.extent}, "kernel",
                Dims{rows.kernel, columns.kernel}, "stride", Dims{rows.stride, columns.stride}, "dilation",
                Dims{rows.dilation, columns.dilation}, "padding",
                Dims{rows.pad_before, rows.pad_after, columns.pad_before, columns.pad_after}, "windows",
                Dims{rows.windows, columns.windows});
}

}  // namespace samebits::fast::pool
