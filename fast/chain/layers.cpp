// The layers that end in a chain, or keep their channels last.

#include "fast/chain/plan.hpp"
#include "fast/conv/task.hpp"
#include "fast/matmul/linear_shapes.hpp"
#include "fast/matmul/plan.hpp"

namespace samebits::fast {
namespace {

// A task's results stay in the second-level cache for a chain that does not suit the registers.
constexpr Tunable kDepthwiseTaskFloats{"chain.depthwise_task_floats", 32 << 10, 64};

bool is_depthwise(const ConvGeometry& geometry) { return geometry.group_inputs == 1 && geometry.group_outputs == 1; }

// Packing leaves depthwise weights as they were, `[C, taps]`.
void run_depthwise(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights,
                   const conv::Buffers& buffers) {
  const std::int64_t channels = geometry.groups, taps = geometry.taps(),
                     room = index::round_up(channels, kCacheLineFloats);
  const Scratch scratch((2 + taps) * room);
  float *const zeros = scratch.data(), *const bias = zeros + room, *const by_tap = bias + room;
  std::fill_n(zeros, 2 * room, 0.0F);
  for (std::int64_t channel = 0; channel < channels; ++channel) bias[channel] = conv::bias_of(buffers, channel);
  copy_row_major(call, weights.data, {taps, channels}, {1, taps}, 1, by_tap);
  DepthwisePlan plan{buffers.input,
                     by_tap,
                     bias,
                     zeros,
                     buffers.output,
                     buffers.chain,
                     call.fused(),
                     geometry.rows,
                     geometry.columns,
                     channels,
                     {geometry.images * geometry.output_plane()}};
  plan.cells.limit(std::max<std::int64_t>(call.size(kDepthwiseTaskFloats) / channels, 4 * DepthwisePlan::kMr));
  const double picoseconds = double(plan.cells.count * channels) * double(20 * taps + buffers.chain->picoseconds());
  const int workers = call.workers_for(static_cast<std::int64_t>(std::min(picoseconds / 1000, 1e15)));
  while (plan.cells.pieces % workers != 0 && plan.cells.pieces < plan.cells.count) ++plan.cells.pieces;
  call.run(kernels::depthwise_channels, plan, {plan.cells.pieces, workers, 2 * taps * DepthwisePlan::kMr});
}

}  // namespace

void linear_and_chain(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, Fused fused,
                      Chain chain, const View& output, const Options& options) {
  const Shape shape = linear_shape(input.shape(), weight.shape());
  with_call(options, fused, [&](const Call& call) {
    checked_output("output", output, shape, {checked_input("input", input), checked_bias(bias, weight.shape())});
    const LaidChain laid(call, chain, output, 0, shape.size() - 1, options.in_place);
    matmul::run(call, input, matmul::Right::of(WeightStore::of(weight).matrix), Contiguous(call, bias).data(),
                output.data(), chain.empty() ? nullptr : &laid);
  });
}

bool suits_channels_last(const Shape& input, const Shape& weight, const ConvWindow& window) {
  // Past this many taps, a kernel that is larger than the plane had better trade places with it.
  constexpr std::int64_t kFewTaps = 49;
  const ConvGeometry geometry = conv_geometry(input, weight, window);
  if (!geometry.batched || geometry.images == 0 || !geometry.packed_admitted) return false;
  if (geometry.taps() > std::max(geometry.input_plane(), kFewTaps)) return false;
  return (is_depthwise(geometry) ? geometry.groups : geometry.group_outputs) >= kPanelChannels / 2;
}

void conv2d_channels_last(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias,
                          const ConvWindow& window, Fused fused, Chain chain, const View& output,
                          const Options& options) {
  if (window.groups != weight.groups() || !suits_channels_last(input.shape(), weight.shape(), window)) {
    refuse(ErrorCode::invalid_argument, "input has shape ", input.shape(), " and weight ", weight.shape(), " in ",
           weight.groups(), " groups; that layer cannot put its channels last");
  }
  const ConvGeometry geometry = conv_geometry(input.shape(), weight.shape(), window);
  with_call(options, fused, [&](const Call& call) {
    const Shape shape{geometry.images, geometry.rows.output, geometry.columns.output, geometry.output_channels()};
    checked_output("output", output, shape, {checked_input("input", input), checked_bias(bias, weight.shape())});
    const LaidChain laid(call, chain, output, 0, 3, options.in_place);
    const ConstView cells = input.permuted({0, 2, 3, 1});
    const bool is_last = cells.is_contiguous() || is_depthwise(geometry);
    const Contiguous dense(call, is_last ? cells : input), biases(call, bias);
    const conv::Buffers buffers{dense.data(), biases.data(), output.data(), is_last, &laid};
    (is_depthwise(geometry) ? run_depthwise : conv::run_channels_last)(call, geometry, WeightStore::of(weight).matrix,
                                                                       buffers);
  });
}

std::string describe(const DepthwisePlan& plan) {
  return fields("channels", plan.channels, "taps", plan.taps(), "cells", plan.cells, "fused", plan.fused == Fused::yes);
}

std::string describe(const ChannelsPoolPlan& plan) {
  return fields("channels", plan.channels, "lines", plan.lines, "windows", plan.windows);
}

void max_pool2d_channels_last(const ConstView& input, const PoolWindow& window, const View& output,
                              const Options& options) {
  const Shape shape = input.permuted({0, 3, 1, 2}).shape();
  const pool::Geometry geometry = pool::checked_geometry(shape, window);
  const pool::Axis &rows = geometry.rows, &columns = geometry.columns;
  with_call(options, [&](const Call& call) {
    checked_output("output", output, {shape[0], rows.windows, columns.windows, shape[1]},
                   {checked_input("input", input)});
    if (output.size() == 0) return;
    const Contiguous dense(call, input);
    ChannelsPoolPlan plan{dense.data(),     output.data(), rows, columns, shape[1], {shape[0] * rows.windows},
                          {columns.windows}};
    const double taps =
        double(output.size()) * double(std::min(rows.kernel, rows.extent) * std::min(columns.kernel, columns.extent));
    const int workers = call.workers_for(static_cast<std::int64_t>(std::min(taps / 10, 1e15)));
    call.run(kernels::max_pool_channels, plan, {cut_for_workers(workers, plan.lines, plan.windows), workers});
  });
}

}  // namespace samebits::fast
