#include "fast/conv/exchange.hpp"

#include "fast/conv/route.hpp"
#include "fast/runtime/call.hpp"
#include "samebits/conv_check.hpp"

namespace samebits::fast::conv {
namespace {

// Copying a plane takes about this long to begin, and half a cycle for each float (Zen 4).
constexpr Tunable kPlaneCycles{"conv.exchange_plane_cycles", 40, 1};
// What the four runs take to plan and start.
constexpr Tunable kSetUpCycles{"conv.exchange_cycles", 10'000, 1};
constexpr Tunable kTaskFloats{"conv.exchange_task", 1 << 16, 16};

// Forward, output `y` adds `x[i] * w[(i + pad - y * stride) / dilation]` for `i` ascending. The gradient adds
// `dy[i] * w[(y + pad - i * stride) / dilation]`. Each is a convolution of the dilated weights, reversed for the
// gradient, whose outputs come in reverse. Its padding may be negative.
ConvAxis exchanged(const ConvAxis& axis, bool transposed) {
  const std::int64_t span = index::window_span(axis.kernel, axis.dilation);
  if (transposed) return {span, axis.output, 1, axis.stride, axis.input + axis.pad_before - span, 0, axis.input};
  return {span, axis.input, axis.stride, 1, (axis.output - 1) * axis.stride - axis.pad_before, 0, axis.output};
}

void copy_planes(const Call& call, ExchangePlan plan) {
  const std::int64_t cells = plan.spread().height * plan.spread().width;
  plan.planes.count = plan.firsts * plan.groups * plan.seconds;
  plan.planes.limit(call.size(kTaskFloats) / (cells + kPanelChannels));
  call.run(kernels::conv_exchange, plan, {plan.planes.pieces, call.workers_for(plan.planes.count * (10 + cells / 6))});
}

// As `[outputs, groups, inputs]`.
ExchangePlan::Pitches pitches_of(const WeightMatrix& weights) {
  const std::int64_t taps = weights.taps, group = weights.outputs * weights.inputs * taps;
  if (weights.packed) {
    const std::int64_t width = weights.panel_width();
    return {taps * width, weights.packed_address(1, 0, 0), 1, weights.packed_address(0, 1, 0), width};
  }
  const std::int64_t output = weights.transposed ? taps : weights.row_pitch();
  return {weights.transposed ? weights.row_pitch() : taps, group, output, kPanelChannels * output, 1};
}

}  // namespace

bool try_exchanged(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers,
                   double cycles) {
  const std::int64_t input_cells = weights.transposed ? geometry.output_plane() : geometry.input_plane();
  if (2 * input_cells > weights.taps) return false;
  const std::int64_t groups = weights.groups, images = geometry.images;
  const ConvGeometry turned{.images = weights.outputs,
                            .groups = groups,
                            .group_inputs = weights.inputs,
                            .group_outputs = images,
                            .rows = exchanged(geometry.rows, weights.transposed),
                            .columns = exchanged(geometry.columns, weights.transposed),
                            .packed_admitted = geometry.packed_admitted};
  const double weight_planes = double(weights.outputs * groups * weights.inputs);
  const double input_planes = double(images * groups * weights.inputs);
  const double output_planes = double(images * groups * weights.outputs);
  const double floats = weight_planes * double(turned.input_plane()) + input_planes * double(input_cells) +
                        output_planes * double(turned.output_plane());
  if (floats > kWidestLimits.capacity) return false;
  WeightMatrix kernels{.groups = groups, .outputs = images, .inputs = weights.inputs, .taps = input_cells};
  const double copying = floats / 2 + (weight_planes + input_planes + output_planes) * double(call.size(kPlaneCycles));
  // Its few outputs and short rows take about twice the routes' estimate (Zen 5).
  if (2 * choose_route(call, turned, kernels).cycles + copying + double(call.size(kSetUpCycles)) > cycles) return false;

  const std::int64_t weight_floats = element_count(turned.input_shape());
  const std::int64_t input_floats = element_count(turned.weight_shape());
  const Scratch memory(weight_floats + input_floats + element_count(turned.output_shape()));
  float* const input = memory.data() + weight_floats;
  float* const results = input + input_floats;
  std::atomic<bool> doubts{false};
  copy_planes(call, {.source = weights.data,
                     .pitches = pitches_of(weights),
                     .firsts = weights.inputs,
                     .groups = groups,
                     .seconds = weights.outputs,
                     .plane = {geometry.rows.kernel, geometry.columns.kernel},
                     .dilation = {geometry.rows.dilation, geometry.columns.dilation},
                     .reverses = weights.transposed,
                     .target = memory.data(),
                     .doubts = &doubts});
  // `[images, groups]` becomes `[groups, images]`, and one group's channels of one image move as one plane.
  const std::int64_t block = weights.inputs * input_cells;
  copy_planes(call, {.source = buffers.input,
                     .pitches = {groups * block, 0, block, kPanelChannels * block, 1},
                     .firsts = images,
                     .seconds = groups,
                     .plane = {1, block},
                     .target = input,
                     .doubts = &doubts});
  if (doubts) return false;

  kernels.data = input;
  run_as_gemm(call, turned, kernels, {memory.data(), nullptr, results});
  const std::int64_t cells = turned.output_plane();
  copy_planes(call, {.source = results,
                     .pitches = {groups * images * cells, images * cells, cells, kPanelChannels * cells, 1},
                     .firsts = weights.outputs,
                     .groups = groups,
                     .seconds = images,
                     .plane = {turned.rows.output, turned.columns.output},
                     .reverses = true,
                     .target = buffers.output,
                     .bias = buffers.bias});
  return true;
}

}  // namespace samebits::fast::conv
