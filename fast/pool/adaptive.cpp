#include "fast/pool/adaptive.hpp"

#include "fast/permute/contiguous.hpp"

namespace samebits {
namespace {

using namespace fast;
using namespace fast::pool;

// The windows in a row of a tile, whose lines then stay in the first-level cache.
constexpr Tunable kTileWindows{"pool.adaptive_windows", 256, 2};
// About a nanosecond for each cell and each window (Zen 4).
constexpr std::int64_t kCellsPerNanosecond = 2;

Size2 plane_of(const Shape& shape) { return {shape.end()[-2], shape.end()[-1]}; }

// If the windows are even, they are an ordinary pooling's.
std::optional<AvgPoolSpec> even_windows(Size2 cells, Size2 windows) {
  if (cells.height % windows.height != 0 || cells.width % windows.width != 0) return std::nullopt;
  return AvgPoolSpec{{.kernel = {cells.height / windows.height, cells.width / windows.width}}};
}

void run_adaptive(const Call& call, const ConstView& source, const View& target, bool is_gradient) {
  const std::int64_t planes = count_planes("input", source.shape());
  if (planes == 0) return;
  const Size2 cells = plane_of(is_gradient ? target.shape() : source.shape());
  const Size2 windows = plane_of(is_gradient ? source.shape() : target.shape());
  const Contiguous dense(call, source);
  AdaptivePlan plan{{cells.height, windows.height}, {cells.width, windows.width}, dense.data(), target.data()};
  const Split split = split_for(call, (source.size() + target.size()) / kCellsPerNanosecond);
  const std::int64_t each = is_gradient ? index::ceil_div(windows.width, cells.width) : 1;
  const Size2 written = plane_of(target.shape());
  plan.tiling = tile_for({planes, written.height, written.width}, split, call.size(kTileWindows) / each);
  plan.tile_windows = plan.tiling.each.columns * each + 2;
  const std::int64_t rows = is_gradient ? 2 : 2 * call.lanes(kernels::pool_adaptive);
  call.run(is_gradient ? kernels::pool_spread_adaptive : kernels::pool_adaptive, plan,
           {plan.tiling.tasks(), split.workers, AdaptiveWorkspace(plan, rows, nullptr).floats()});
}

void check_adaptive_gradient(const Shape& dy, const Shape& input) {
  count_planes("dy", dy);
  if (adaptive_pool2d_shape(input, plane_of(dy)) == dy) return;
  refuse(ErrorCode::shape_mismatch, "dy has shape ", dy, "; all but its last two extents must be those of ", input);
}

}  // namespace

std::string fast::describe(const AdaptivePlan& plan) {
  return fields("cells", Dims{plan.rows.extent, plan.columns.extent}, "windows",
                Dims{plan.rows.windows, plan.columns.windows}) +
         ' ' + describe(plan.tiling);
}

Shape adaptive_pool2d_shape(const Shape& input, Size2 size) {
  count_planes("input", input);
  require_range("the input's height", plane_of(input).height, 1, kMaxWindowValue);
  require_range("the input's width", plane_of(input).width, 1, kMaxWindowValue);
  require_range("the output's height", size.height, 1, kMaxWindowValue);
  require_range("the output's width", size.width, 1, kMaxWindowValue);
  const Shape result = with_plane(input, size.height, size.width);
  if (count_elements("the result", result) > kMaxPoolElements) {
    refuse(ErrorCode::limit_exceeded, "the result has shape ", result, "; a pooling may give at most 2^34 elements");
  }
  return result;
}

void adaptive_avg_pool2d(const ConstView& input, const View& output, const Options& options) {
  count_planes("output", output.shape());
  const Shape shape = adaptive_pool2d_shape(input.shape(), plane_of(output.shape()));
  if (const auto even = even_windows(plane_of(input.shape()), plane_of(shape))) {
    return avg_pool2d(input, *even, output, options);
  }
  with_call(options, [&](const Call& call) {
    checked_output("output", output, shape, {checked_input("input", input)});
    run_adaptive(call, input, output, false);
  });
}

Tensor adaptive_avg_pool2d(const ConstView& input, Size2 size, const Options& options) {
  Tensor output = Tensor::uninitialized(adaptive_pool2d_shape(input.shape(), size));
  adaptive_avg_pool2d(input, output.view(), options);
  return output;
}

void adaptive_avg_pool2d_grad(const ConstView& dy, const View& dx, const Options& options) {
  check_adaptive_gradient(dy.shape(), dx.shape());
  if (const auto even = even_windows(plane_of(dx.shape()), plane_of(dy.shape()))) {
    return avg_pool2d_grad(dy, *even, dx, options);
  }
  with_call(options, [&](const Call& call) {
    checked_output("dx", dx, dx.shape(), {checked_input("dy", dy)});
    run_adaptive(call, dy, dx, true);
  });
}

Tensor adaptive_avg_pool2d_grad(const ConstView& dy, const Shape& input, const Options& options) {
  check_adaptive_gradient(dy.shape(), input);
  Tensor dx = Tensor::uninitialized(input);
  adaptive_avg_pool2d_grad(dy, dx.view(), options);
  return dx;
}

}  // namespace samebits
