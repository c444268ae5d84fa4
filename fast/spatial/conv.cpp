// A convolution along one axis is a 2-D one of a single row. Along three, each output plane is a 2-D convolution whose
// channels are the input's planes that it meets, by channel and then by tap, so its products come in the 3-D order.

#include <numeric>

#include "fast/index/conv_shape.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/spatial/lists.hpp"
#include "samebits/arithmetic.hpp"
#include "samebits/permute.hpp"
#include "samebits/spatial.hpp"

namespace samebits {
namespace {

using namespace fast;

// The gathered planes of one 2-D call.
constexpr Tunable kGatheredFloats{"conv3d.gathered_floats", 1 << 21, 64};

// A checked layer, with a batch and three axes whatever its rank.
struct Layer {
  Layer(const Shape& input, const Shape& weight, const ConvSpecNd& spec, bool transposed)
      : is_transposed(transposed),
        stride(per_axis("stride", spec.stride, spec.rank, 1)),
        padding(per_axis("padding", spec.padding, spec.rank, 0)),
        dilation(per_axis("dilation", spec.dilation, spec.rank, 1)),
        window{{stride[1], stride[2]}, {padding[1], padding[2]}, {dilation[1], dilation[2]}, spec.groups} {
    count_elements("input", input);
    if (input.size() != spec.rank + 1 && input.size() != spec.rank + 2) {
      refuse(ErrorCode::invalid_argument, "input has shape ", input, "; it must be [N, C] or [C], and ", spec.rank,
             " more");
    }
    if (count_elements("weight", weight) == 0 || weight.size() != spec.rank + 2) {
      refuse(ErrorCode::invalid_argument, "weight has shape ", weight, "; it must have ", spec.rank + 2,
             " axes, and no extent of 0");
    }
    require_range("groups", spec.groups, 1, std::min(weight[0], kMaxWindowValue));
    const std::size_t channel_axis = input.size() - spec.rank - 1;
    images = channel_axis == 0 ? 1 : input[0];
    inputs = input[channel_axis];
    outputs = transposed ? weight[1] * spec.groups : weight[0];
    if (inputs != (transposed ? weight[0] : weight[1] * spec.groups)) {
      refuse(ErrorCode::shape_mismatch, "input has ", inputs, " channels, which do not fit weight of shape ", weight,
             " with groups ", spec.groups);
    }
    from = last_extents(input, spec.rank);
    kernel = last_extents(weight, spec.rank);
    const PerAxis more = per_axis("output_padding", spec.output_padding, spec.rank, 0);
    for (int axis = 0; axis < 3; ++axis) to[axis] = extent_along(axis, more[axis]);
    // The 2-D limits.
    const Shape planes{images, inputs * kernel[0], from[1], from[2]};
    const Shape weights = weight_of(kernel[0]);
    transposed ? conv2d_input_grad_shape(planes, weights, {to[1], to[2]}, window)
               : conv2d_shape(planes, weights, window);
    shape = input;
    shape[channel_axis] = outputs;
    shape = with_last_extents(shape, spec.rank, to);
  }

  std::int64_t extent_along(int axis, std::int64_t more) const {
    require_range("an extent of the input", from[axis], 1, kMaxWindowValue);
    require_range("an extent of the kernel", kernel[axis], 1, kMaxWindowValue);
    require_range("stride", stride[axis], 1, kMaxWindowValue);
    require_range("padding", padding[axis], 0, kMaxWindowValue);
    require_range("dilation", dilation[axis], 1, kMaxWindowValue);
    require_range("output_padding", more, 0, is_transposed ? stride[axis] - 1 : 0);
    const std::int64_t span = index::window_span(kernel[axis], dilation[axis]);
    require_range("the kernel's span", span, 1, kMaxWindowValue);
    const std::int64_t room = is_transposed ? (from[axis] - 1) * stride[axis] + span + more - 2 * padding[axis] - 1
                                            : from[axis] + 2 * padding[axis] - span;
    if (room < 0) {
      refuse(ErrorCode::invalid_argument, "an axis of ", from[axis], " cells, with a padding of ", padding[axis],
             " and a kernel that spans ", span, ", leaves no output");
    }
    return (is_transposed ? room : room / stride[axis]) + 1;
  }

  // The 2-D weights for this many taps in depth.
  Shape weight_of(std::int64_t taps) const {
    if (is_transposed) return {inputs * taps, outputs / window.groups, kernel[1], kernel[2]};
    return {outputs, inputs / window.groups * taps, kernel[1], kernel[2]};
  }

  bool is_transposed;
  PerAxis stride, padding, dilation;
  ConvWindow window;
  std::int64_t images, inputs, outputs;
  PerAxis from, kernel, to;
  Shape shape;
};

// The output planes `first`, `first + step`, ... and the taps in depth that they add, in their order.
struct Phase {
  std::int64_t first, step;
  std::int64_t first_tap, tap_step, taps;
};

// A transposed layer's taps go downward, and only those count that fall on a stride.
Phase phase_of(const Layer& layer, std::int64_t first) {
  if (!layer.is_transposed) return {0, 1, 0, 1, layer.kernel[0]};
  const std::int64_t stride = layer.stride[0], gap = stride / std::gcd(stride, layer.dilation[0]);
  std::int64_t tap = layer.kernel[0] - 1;
  while (tap >= 0 && (first + layer.padding[0] - tap * layer.dilation[0]) % stride != 0) --tap;
  return {first, stride, tap, -gap, tap < 0 ? 0 : tap / gap + 1};
}

// Plane `number` of `target_of` receives that of `source_of`, or +0.0 where that is null.
template <class Source, class Target>
void copy_planes(const Call& call, std::int64_t count, std::int64_t cells, const Source& source_of,
                 const Target& target_of) {
  const std::int64_t each = std::max<std::int64_t>(4096 / cells, 1);
  call.parallel_for({index::ceil_div(count, each), call.workers_for(count * (cells / 4 + 20))},
                    [&](std::int64_t task, float* /*scratch*/) {
                      const auto planes = index::tile_of(count, each, task);
                      for (std::int64_t number = planes.begin; number < planes.end; ++number) {
                        const float* const source = source_of(number);
                        source != nullptr ? std::copy_n(source, cells, target_of(number))
                                          : std::fill_n(target_of(number), cells, 0.0F);
                      }
                    });
}

struct Run {
  void on_planes(const ConstView& planes, const ConstView& weights, const View& results) const {
    if (layer.is_transposed) return conv2d_input_grad(planes, weights, layer.window, fused, results, options);
    conv2d(planes, weights, bias, layer.window, fused, results, options);
  }

  Tensor weights_of(const Phase& phase) const {
    const Strides strides = weight.strides();
    const Shape& shape = weight.shape();
    const ConstView taps(weight.data() + phase.first_tap * strides[2],
                         {shape[0], shape[1], phase.taps, shape[3], shape[4]},
                         {strides[0], strides[1], strides[2] * phase.tap_step, strides[3], strides[4]});
    return permute(taps, layer.is_transposed ? Axes{0, 2, 1, 3, 4} : Axes{0, 1, 2, 3, 4}, options);
  }

  // A slice is one output plane of one image, with all its channels.
  void in_depth(const float* input, const Phase& phase, float* output) const {
    const std::int64_t depth = index::ceil_div(layer.to[0] - phase.first, phase.step), slices = layer.images * depth;
    const std::int64_t from_cells = layer.from[1] * layer.from[2], to_cells = layer.to[1] * layer.to[2];
    const std::int64_t channels = layer.inputs * phase.taps;
    const std::int64_t at_once = std::clamp<std::int64_t>(
        call.size(kGatheredFloats) / (channels * from_cells + layer.outputs * to_cells), 1, slices);
    const Tensor weights = phase.taps > 0 ? weights_of(phase) : Tensor();
    const Scratch gathered(at_once * channels * from_cells), results(at_once * layer.outputs * to_cells);
    for (std::int64_t first = 0; first < slices; first += at_once) {
      const std::int64_t count = std::min(at_once, slices - first);
      const auto plane_of = [&](std::int64_t slice) { return phase.first + slice % depth * phase.step; };
      const auto source_of = [&](std::int64_t number) -> const float* {
        const std::int64_t slice = first + number / channels, channel = number / phase.taps % layer.inputs;
        const std::int64_t offset =
            (phase.first_tap + number % phase.taps * phase.tap_step) * layer.dilation[0] - layer.padding[0];
        const std::int64_t z = layer.is_transposed ? (plane_of(slice) - offset) / layer.stride[0]
                                                   : plane_of(slice) * layer.stride[0] + offset;
        if (z < 0 || z >= layer.from[0]) return nullptr;
        return input + ((slice / depth * layer.inputs + channel) * layer.from[0] + z) * from_cells;
      };
      copy_planes(call, count * channels, from_cells, source_of,
                  [&](std::int64_t number) { return gathered.data() + number * from_cells; });
      if (phase.taps > 0) {
        on_planes({gathered.data(), {count, channels, layer.from[1], layer.from[2]}},
                  {weights.data(), layer.weight_of(phase.taps)},
                  {results.data(), {count, layer.outputs, layer.to[1], layer.to[2]}});
      }
      copy_planes(
          call, count * layer.outputs, to_cells,
          [&](std::int64_t number) { return phase.taps > 0 ? results.data() + number * to_cells : nullptr; },
          [&](std::int64_t number) {
            const std::int64_t slice = first + number / layer.outputs;
            return output + ((slice / depth * layer.outputs + number % layer.outputs) * layer.to[0] + plane_of(slice)) *
                                to_cells;
          });
    }
  }

  const Call& call;
  const Layer& layer;
  const ConstView& weight;
  const OptionalBias& bias;
  Fused fused;
  const Options& options;
};

void convolve(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvSpecNd& spec,
              bool is_transposed, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Layer layer(input.shape(), weight.shape(), spec, is_transposed);
    if (bias && bias->shape() != Shape{layer.outputs}) {
      refuse(ErrorCode::shape_mismatch, "bias has shape ", bias->shape(), "; the layer has ", layer.outputs,
             " output channels");
    }
    checked_output("output", output, layer.shape,
                   {checked_input("input", input), checked_input("weight", weight), checked_input("bias", bias)});
    if (layer.images == 0) return;
    const Run run{call, layer, weight, bias, spec.fused, options};
    // A call that fails must leave the output alone, so one of several steps writes it only in the last.
    const bool adds_bias = is_transposed && bias;
    const Scratch sums(spec.rank == 3 || adds_bias ? output.size() : 0);
    const View target = sums.data() != nullptr ? View(sums.data(), layer.shape) : output;
    if (spec.rank == 1) run.on_planes(as_one_row(input), as_one_row(weight), as_one_row(target));
    if (spec.rank == 2) run.on_planes(input, weight, target);
    if (spec.rank == 3) {
      const Contiguous dense(call, input);
      const std::int64_t phases = is_transposed ? std::min(layer.stride[0], layer.to[0]) : 1;
      for (std::int64_t first = 0; first < phases; ++first)
        run.in_depth(dense.data(), phase_of(layer, first), target.data());
    }
    if (adds_bias) {
      const Shape channels{layer.images, layer.outputs, layer.to[0] * layer.to[1] * layer.to[2]};
      add(ConstView(sums.data(), channels), ConstView(bias->data(), {layer.outputs, 1}, {bias->strides()[0], 0}),
          View(output.data(), channels), options);
    } else if (spec.rank == 3) {
      copy_row_major(call, sums.data(), {output.size()}, {1}, 1, output.data());
    }
  });
}

}  // namespace

Shape conv_nd_shape(const Shape& input, const Shape& weight, const ConvSpecNd& spec) {
  return Layer(input, weight, spec, false).shape;
}
Shape conv_transpose_nd_shape(const Shape& input, const Shape& weight, const ConvSpecNd& spec) {
  return Layer(input, weight, spec, true).shape;
}

void conv_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvSpecNd& spec,
             const View& output, const Options& options) {
  convolve(input, weight, bias, spec, false, output, options);
}
void conv_transpose_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                       const ConvSpecNd& spec, const View& output, const Options& options) {
  convolve(input, weight, bias, spec, true, output, options);
}

Tensor conv_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvSpecNd& spec,
               const Options& options) {
  return new_result(conv_nd_shape(input.shape(), weight.shape(), spec),
                    [&](const View& output) { conv_nd(input, weight, bias, spec, output, options); });
}
Tensor conv_transpose_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                         const ConvSpecNd& spec, const Options& options) {
  return new_result(conv_transpose_nd_shape(input.shape(), weight.shape(), spec),
                    [&](const View& output) { conv_transpose_nd(input, weight, bias, spec, output, options); });
}

}  // namespace samebits
