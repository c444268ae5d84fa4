#include "fast/norm/plan.hpp"

#include <numeric>

#include "fast/blocks/rows.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/runtime/call.hpp"
#include "fast/simd/scalar.hpp"

namespace samebits::fast {
namespace {

// One thread takes about 0.1 ns a cell while the tensor is in the L2 cache (Zen 4).
constexpr std::int64_t kCellsPerNanosecond = 8;
constexpr std::int64_t kTasksPerWorker = 4;

// What stands for an absent tensor. Subtracting +0.0, and adding -0.0, change no number.
constexpr float kNoMean = 0.0F;
constexpr float kNoWeight = 1.0F;
constexpr float kNoBias = -0.0F;

// Row `c` starts with the value for channel `c`.
StridedRows per_channel(const ConstView& values) {
  return {values.data(), values.is_contiguous() ? 1 : values.strides()[0]};
}

StridedRows per_channel(const ConstView* values, const float& if_absent) {
  return values != nullptr ? per_channel(*values) : StridedRows{&if_absent, 0};
}

}  // namespace

std::string describe(const NormPlan& plan) {
  return fields("cells", plan.cells, "channels", plan.channels, "plane_cells", plan.plane_cells, "times_dy",
                plan.dy != nullptr);
}

void normalise(const Call& call, const ConstView& input, const Normalisation& by, const float* dy, float* output) {
  const Shape& shape = input.shape();
  const std::int64_t channels = shape[1];
  const std::int64_t plane_cells = std::accumulate(shape.begin() + 2, shape.end(), std::int64_t{1}, std::multiplies());
  const std::int64_t cells = shape[0] * channels * plane_cells;
  if (cells == 0) return;
  const Scratch terms(3 * channels);
  float* mean = terms.data();
  float* scale = mean + channels;
  float* shift = scale + channels;
  const StridedRows means = per_channel(by.mean, kNoMean);
  const StridedRows variances = per_channel(*by.variance);
  const StridedRows weights = per_channel(by.weight, kNoWeight);
  const StridedRows biases = per_channel(by.bias, kNoBias);
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    mean[channel] = *means[channel];
    scale[channel] = div(*weights[channel], square_root(add(*variances[channel], by.epsilon)));
    shift[channel] = *biases[channel];
  }

  const Contiguous dense(call, input);
  const int workers = call.workers_for(cells / kCellsPerNanosecond);
  const NormPlan plan{.input = dense.data(),
                      .dy = dy,
                      .output = output,
                      .mean = mean,
                      .scale = scale,
                      .shift = shift,
                      .channels = channels,
                      .plane_cells = plane_cells,
                      .cells = cells,
                      .tasks = workers == 1 ? 1 : workers * kTasksPerWorker};
  call.run(plan.plane_cells == 1 ? kernels::batch_norm_channels : kernels::batch_norm_planes, plan,
           {plan.tasks, workers});
}

}  // namespace samebits::fast
