#include "samebits/train.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "fast/runtime/call.hpp"
#include "fast/train/job.hpp"

namespace samebits {
namespace {

using namespace fast;

#include "fast/train/threefry.inc"

// Elements in a nanosecond, erring toward fewer workers. One takes 0.7 ns in exp or log, 0.2 in SGD, 1.9 in the
// generator and 1.1 in the loss (Zen 4, AVX2, in cache).
constexpr std::int64_t kMapRate = 2;
constexpr std::int64_t kSgdRate = 4;
constexpr std::int64_t kUniformRate = 1;

std::string float_text(float value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

Work element_work(const Call& call, std::int64_t count, std::int64_t rate) {
  return {index::ceil_div(count, kTaskElements), call.workers_for(count / rate)};
}

void map_elements(const Kernel<ElementJob>& kernel, const ConstView& input, const View& output,
                  const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_output("output", output, input.shape(), {checked_input("input", input)});
    const ElementJob job{input.data(), output.data(), input.size()};
    call.run(kernel, job, element_work(call, job.count, kMapRate));
  });
}

void check_loss_shapes(const Shape& logits, const Shape& labels, std::int64_t batch) {
  if (logits.size() != 2 || logits[1] < 1) {
    refuse(ErrorCode::invalid_argument, "logits has shape ", logits, "; it must be [N, C] with at least one class");
  }
  if (labels != Shape{logits[0]}) {
    refuse(ErrorCode::shape_mismatch, "labels has shape ", labels, "; logits of shape ", logits, " need [", logits[0],
           "]");
  }
  require_range("batch", batch, logits[0] > 0 ? 1 : 0, kMaxElements);
}

void check_labels(const ConstIndexView& labels, std::int64_t classes) {
  const std::span<const std::int64_t> values = labels.values();
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] < 0 || values[row] >= classes) {
      refuse(ErrorCode::invalid_argument, "labels[", row, "] is ", values[row], "; it must be from 0 to ", classes - 1);
    }
  }
}

void check_setting(std::string_view name, float value) {
  if (!std::isfinite(value) || value < 0.0F) {
    refuse(ErrorCode::invalid_argument, name, " is ", float_text(value), "; it must be finite and not negative");
  }
}

void check_sgd(const SgdSpec& spec, bool has_velocity) {
  check_setting("learning_rate", spec.learning_rate);
  check_setting("momentum", spec.momentum);
  check_setting("weight_decay", spec.weight_decay);
  if (spec.nesterov && spec.momentum == 0.0F) {
    refuse(ErrorCode::invalid_argument, "momentum is 0; nesterov needs a momentum above 0");
  }
  if (has_velocity != (spec.momentum != 0.0F)) {
    refuse(ErrorCode::invalid_argument, "velocity is ", has_velocity ? "given" : "absent", " and momentum is ",
           float_text(spec.momentum), "; a velocity is needed exactly when momentum is not 0");
  }
}

RandomKey words_of(std::uint64_t number) {
  return {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number >> 32)};
}

std::uint64_t random_block(const RandomKey& key, std::uint64_t counter) {
  RandomKey block = words_of(counter);
  threefry(key, block.low, block.high);
  return std::uint64_t{block.high} << 32 | block.low;
}

RandomKey key_of(const RandomStream& random) { return words_of(random_block(words_of(random.seed), random.stream)); }

}  // namespace

void exp(const ConstView& input, const View& output, const Options& options) {
  map_elements(kernels::exp_elements, input, output, options);
}

Tensor exp(const ConstView& input, const Options& options) {
  Tensor output = Tensor::uninitialized(input.shape());
  exp(input, output, options);
  return output;
}

void log(const ConstView& input, const View& output, const Options& options) {
  map_elements(kernels::log_elements, input, output, options);
}

Tensor log(const ConstView& input, const Options& options) {
  Tensor output = Tensor::uninitialized(input.shape());
  log(input, output, options);
  return output;
}

void cross_entropy(const ConstView& logits, const ConstIndexView& labels, std::int64_t batch, const View& losses,
                   const View& gradient, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Region scores = checked_input("logits", logits);
    const Region answers = checked_input("labels", labels);
    check_loss_shapes(logits.shape(), labels.shape(), batch);
    const Region first_output = checked_output("losses", losses, labels.shape(), {scores, answers});
    checked_output("gradient", gradient, logits.shape(), {scores, answers, first_output});
    const std::int64_t rows = logits.shape()[0];
    const std::int64_t classes = logits.shape()[1];
    check_labels(labels, classes);
    const std::int64_t task_rows = index::round_up(index::ceil_div(kTaskElements, classes), call.lanes());
    const CrossEntropyJob job{logits.data(), labels.data(), losses.data(), gradient.data(),
                              rows,          classes,       task_rows,     static_cast<float>(batch)};
    call.run(kernels::cross_entropy_rows, job, {index::ceil_div(rows, task_rows), call.workers_for(rows * classes)});
  });
}

CrossEntropy cross_entropy(const ConstView& logits, const ConstIndexView& labels, std::int64_t batch,
                           const Options& options) {
  check_loss_shapes(logits.shape(), labels.shape(), batch);
  CrossEntropy result{Tensor::uninitialized(labels.shape()), Tensor::uninitialized(logits.shape())};
  cross_entropy(logits, labels, batch, result.losses, result.gradient, options);
  return result;
}

float mean_loss(const std::vector<PartialGradient>& parts, const Options& options) {
  return with_call(options, [&](const Call& /*call*/) {
    const Tensor total = finish_partials(parts, options);
    if (!total.shape().empty()) {
      refuse(ErrorCode::shape_mismatch, "parts have shape ", total.shape(), "; a loss has shape []");
    }
    const std::int64_t batch = parts.front().images().batch;
    const float sum = *total.data();
    return batch == 0 || std::isnan(sum) ? sum : sum / static_cast<float>(batch);
  });
}

void sgd_step(const View& parameter, const ConstView& gradient, const std::optional<View>& velocity,
              const SgdSpec& spec, const Options& options) {
  with_call(options, [&](const Call& call) {
    check_sgd(spec, velocity.has_value());
    const Region source = checked_input("gradient", gradient);
    const Region target = checked_output("parameter", parameter, gradient.shape(), {source});
    if (velocity) checked_output("velocity", *velocity, gradient.shape(), {source, target});
    const SgdJob job{parameter.data(), gradient.data(), velocity ? velocity->data() : nullptr, gradient.size(), spec};
    call.run(kernels::sgd_elements, job, element_work(call, job.count, kSgdRate));
  });
}

void random_uniform(const RandomStream& random, float low, float high, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_input("output", output);
    const float width = high - low;
    if (!std::isfinite(width) || width < 0.0F) {
      refuse(ErrorCode::invalid_argument, "low is ", float_text(low), " and high is ", float_text(high),
             "; high - low must be finite and not negative");
    }
    const UniformJob job{output.data(), output.size(), key_of(random), low, width};
    call.run(kernels::uniform_elements, job, element_work(call, job.count, kUniformRate));
  });
}

Tensor random_uniform(const RandomStream& random, float low, float high, const Shape& shape, const Options& options) {
  Tensor output = Tensor::uninitialized(shape);
  random_uniform(random, low, high, output, options);
  return output;
}

void random_permutation(const RandomStream& random, const IndexView& output) {
  checked_input("output", output);
  if (output.shape().size() != 1) {
    refuse(ErrorCode::invalid_argument, "output has shape ", output.shape(), "; a permutation has one axis");
  }
  const std::span<std::int64_t> order = output.values();
  std::iota(order.begin(), order.end(), std::int64_t{0});
  const RandomKey key = key_of(random);
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[random_block(key, left - 1) % left]);
  }
}

IndexTensor random_permutation(const RandomStream& random, std::int64_t count) {
  require_range("count", count, 0, kMaxElements);
  IndexTensor output = IndexTensor::uninitialized({count});
  random_permutation(random, output);
  return output;
}

}  // namespace samebits
