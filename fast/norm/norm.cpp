#include "samebits/norm.hpp"

#include <charconv>
#include <cmath>
#include <vector>

#include "fast/norm/job.hpp"
#include "fast/runtime/call.hpp"

namespace samebits {
namespace {

using namespace fast;

// One thread takes about 0.1 ns a cell while the tensor is in the L2 cache (Zen 4).
constexpr std::int64_t kCellsPerNanosecond = 8;
constexpr std::int64_t kTasksPerWorker = 4;

void require_one_per_channel(std::string_view name, const Shape& shape, std::int64_t channels) {
  if (shape == Shape{channels}) return;
  refuse(ErrorCode::shape_mismatch, name, " has shape ", shape, "; the input's channels need ", Shape{channels});
}

void require_usable_epsilon(float epsilon) {
  if (std::isfinite(epsilon) && epsilon >= 0) return;
  std::array<char, 32> text{};
  std::to_chars(text.data(), text.data() + text.size() - 1, epsilon);
  refuse(ErrorCode::invalid_argument, "epsilon is ", text.data(), "; it must be finite and not negative");
}

Region checked_if_present(std::string_view name, const std::optional<ConstView>& view) {
  return view ? checked_input(name, *view) : Region{};
}

// Each channel's scale, and then each channel's shift. Adding -0.0 changes nothing, so it stands for no bias.
std::vector<float> scales_and_shifts(const BatchNormSpec& spec, std::int64_t channels) {
  std::vector<float> terms(2 * channels, -0.0F);
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    const float weight = spec.weight ? spec.weight->data()[channel] : 1.0F;
    terms[channel] = weight / std::sqrt(spec.variance.data()[channel] + spec.epsilon);
  }
  if (spec.bias) std::copy_n(spec.bias->data(), channels, terms.begin() + channels);
  return terms;
}

}  // namespace

Shape batch_norm_shape(const Shape& input, const BatchNormSpec& spec) {
  count_elements("input", input);
  if (input.size() < 2) refuse(ErrorCode::invalid_argument, "input has shape ", input, "; it must be [N, C, ...]");
  require_one_per_channel("mean", spec.mean.shape(), input[1]);
  require_one_per_channel("variance", spec.variance.shape(), input[1]);
  if (spec.weight) require_one_per_channel("weight", spec.weight->shape(), input[1]);
  if (spec.bias) require_one_per_channel("bias", spec.bias->shape(), input[1]);
  require_usable_epsilon(spec.epsilon);
  return input;
}

void batch_norm(const ConstView& input, const BatchNormSpec& spec, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape shape = batch_norm_shape(input.shape(), spec);
    checked_output(
        "output", output, shape,
        {checked_input("input", input), checked_input("mean", spec.mean), checked_input("variance", spec.variance),
         checked_if_present("weight", spec.weight), checked_if_present("bias", spec.bias)});
    const std::int64_t cells = input.size();
    if (cells == 0) return;
    const std::int64_t channels = shape[1];
    const std::vector<float> terms = scales_and_shifts(spec, channels);
    const int workers = call.workers_for(cells / kCellsPerNanosecond);
    const NormJob job{.input = input.data(),
                      .output = output.data(),
                      .mean = spec.mean.data(),
                      .scale = terms.data(),
                      .shift = terms.data() + channels,
                      .channels = channels,
                      .plane_cells = cells / shape[0] / channels,
                      .cells = cells,
                      .tasks = workers == 1 ? 1 : workers * kTasksPerWorker};
    call.run(job.plane_cells == 1 ? kernels::batch_norm_channels : kernels::batch_norm_planes, job,
             {job.tasks, workers});
  });
}

Tensor batch_norm(const ConstView& input, const BatchNormSpec& spec, const Options& options) {
  Tensor output = Tensor::uninitialized(batch_norm_shape(input.shape(), spec));
  batch_norm(input, spec, output, options);
  return output;
}

}  // namespace samebits
