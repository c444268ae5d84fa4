#include "samebits/row_norm.hpp"

#include "fast/permute/contiguous.hpp"
#include "fast/reduce/plan.hpp"

namespace samebits {
namespace {

using namespace fast;

// Along another axis than the last, the rows are copied together, and the result is copied back.
void run_softmax(const ConstView& input, std::int64_t axis, bool is_log, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_output("output", output, input.shape(), {checked_input("input", input)});
    const auto [resolved, outer, length, inner] = AroundAxis(input.shape(), axis);
    if (output.size() == 0) return;
    const Contiguous rows(call, with_axes_last(input, {static_cast<std::int64_t>(resolved)}));
    const Scratch turned(inner == 1 ? 0 : output.size());
    SoftmaxPlan plan{{rows.data(), outer * inner, length}, is_log, inner == 1 ? output.data() : turned.data()};
    call.run(kernels::softmax_rows, plan, plan.share_out(call, 0.7));
    if (inner > 1)
      copy_row_major(call, turned.data(), {outer, length, inner}, {length * inner, 1, length}, 1, output.data());
  });
}

// The shape of a norm's weight and bias.
Shape parameter_shape(const Shape& input, const NormSpec& spec) {
  if (spec.kind != NormKind::group) {
    require_range("the number of normalised axes", spec.count, 1, std::ssize(input));
    return std::span(input.end() - spec.count, input.end());
  }
  if (input.size() < 2) refuse(ErrorCode::invalid_argument, "input has shape ", input, "; it must be [N, C, ...]");
  require_range("the number of groups", spec.count, 1, kMaxElements);
  if (input[1] % spec.count != 0) {
    refuse(ErrorCode::invalid_argument, "there are ", spec.count, " groups; that must divide the ", input[1],
           " channels");
  }
  return {input[1]};
}

}  // namespace

void softmax(const ConstView& input, std::int64_t axis, const View& output, const Options& options) {
  run_softmax(input, axis, false, output, options);
}
void log_softmax(const ConstView& input, std::int64_t axis, const View& output, const Options& options) {
  run_softmax(input, axis, true, output, options);
}
Tensor softmax(const ConstView& input, std::int64_t axis, const Options& options) {
  return new_result(input.shape(), [&](const auto& output) { softmax(input, axis, output, options); });
}
Tensor log_softmax(const ConstView& input, std::int64_t axis, const Options& options) {
  return new_result(input.shape(), [&](const auto& output) { log_softmax(input, axis, output, options); });
}

Shape norm_statistics_shape(const Shape& input, const NormSpec& spec) {
  count_elements("input", input);
  require_finite_and_not_negative("epsilon", spec.epsilon);
  const Shape expected = parameter_shape(input, spec);
  for (const auto& [name, view] : {std::pair{"weight", &spec.weight}, {"bias", &spec.bias}}) {
    if (!*view || (*view)->shape() == expected) continue;
    refuse(ErrorCode::shape_mismatch, name, " has shape ", (*view)->shape(), "; input of shape ", input, " needs ",
           expected);
  }
  if (spec.kind == NormKind::group) return {input[0], spec.count};
  return std::span(input.begin(), input.end() - spec.count);
}

void normalize(const ConstView& input, const NormSpec& spec, const View& output, const NormStatistics& statistics,
               const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape row_shape = norm_statistics_shape(input.shape(), spec);
    const Region x = checked_input("input", input), w = checked_input("weight", spec.weight),
                 b = checked_input("bias", spec.bias);
    const Region y = checked_output("output", output, input.shape(), {x, w, b});
    const Region mean = statistics.mean ? checked_output("mean", *statistics.mean, row_shape, {x, w, b, y}) : Region();
    if (statistics.scale) checked_output("scale", *statistics.scale, row_shape, {x, w, b, y, mean});
    float* const means = statistics.mean ? statistics.mean->data() : nullptr;
    float* const scales = statistics.scale ? statistics.scale->data() : nullptr;
    const std::int64_t rows = element_count(row_shape), cells = output.size();
    const bool subtracts_mean = spec.kind != NormKind::rms;
    if (cells == 0) {
      // The mean of nothing is 0 / 0.
      if (means != nullptr) std::fill_n(means, rows, subtracts_mean ? from_bits(kCanonicalNanBits) : 0.0F);
      if (scales != nullptr) std::fill_n(scales, rows, from_bits(kCanonicalNanBits));
      return;
    }
    const Contiguous dense(call, input), weight(call, spec.weight), bias(call, spec.bias);
    const std::int64_t channels = element_count(parameter_shape(input.shape(), spec));
    NormalizePlan plan{{dense.data(), rows, cells / rows},
                       subtracts_mean,
                       spec.epsilon,
                       weight.data(),
                       bias.data(),
                       means,
                       scales,
                       channels,
                       spec.kind == NormKind::group ? cells / input.shape()[0] / channels : 1,
                       output.data()};
    call.run(kernels::normalize_rows, plan, plan.share_out(call, 0.35));
  });
}

Tensor normalize(const ConstView& input, const NormSpec& spec, const Options& options) {
  return new_result(input.shape(), [&](const View& output) { normalize(input, spec, output, {}, options); });
}

}  // namespace samebits
