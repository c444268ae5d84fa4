#include "samebits/train.hpp"

#include <numeric>

#include "fast/index/partition.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/runtime/call.hpp"
#include "fast/train/plan.hpp"

namespace samebits {
namespace {

using namespace fast;

constexpr Tunable kTaskElements{"train.task_elements", 4096, 1};
// Against 8 lanes, 16 take twice the time for 2 classes, and 0.72 of it for 1000 (Zen 4).
constexpr Tunable kShortestWideRow{"cross_entropy.shortest_wide_row", 32, 1};

// Elements in a nanosecond, erring toward fewer workers. One takes 0.2 ns in SGD, 1.9 in the generator and 1.1 in the
// loss (Zen 4, AVX2, in cache).
constexpr std::int64_t kSgdRate = 4;
constexpr std::int64_t kUniformRate = 1;
constexpr std::int64_t kLossRate = 1;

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

void check_labels(std::span<const std::int64_t> values, std::int64_t classes) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] < 0 || values[row] >= classes) {
      refuse(ErrorCode::invalid_argument, "labels[", row, "] is ", values[row], "; it must be from 0 to ", classes - 1);
    }
  }
}

void check_sgd(const SgdSpec& spec, bool has_velocity) {
  require_finite_and_not_negative("learning_rate", spec.learning_rate);
  require_finite_and_not_negative("momentum", spec.momentum);
  require_finite_and_not_negative("weight_decay", spec.weight_decay);
  const bool has_momentum = !is_equal(spec.momentum, 0.0F);
  if (spec.nesterov && !has_momentum) {
    refuse(ErrorCode::invalid_argument, "momentum is 0; nesterov needs a momentum above 0");
  }
  if (has_velocity != has_momentum) {
    refuse(ErrorCode::invalid_argument, "velocity is ", has_velocity ? "given" : "absent", " and momentum is ",
           spec.momentum, "; a velocity is needed exactly when momentum is not 0");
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

std::string fast::describe(const CrossEntropyPlan& plan) {
  return fields("rows", plan.rows, "classes", plan.classes, "task_rows", plan.task_rows);
}

std::string fast::describe(const SgdPlan& plan) {
  return fields("elements", plan.elements, "task_elements", plan.task_elements, "decays", plan.decays, "momentum",
                plan.velocity != nullptr, "nesterov", plan.spec.nesterov);
}

std::string fast::describe(const UniformPlan& plan) {
  return fields("elements", plan.elements, "task_elements", plan.task_elements);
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
    const Contiguous dense_labels(call, labels);
    check_labels({dense_labels.data(), static_cast<std::size_t>(rows)}, classes);
    const Contiguous dense_logits(call, logits);
    const Kernel<CrossEntropyPlan>& kernel =
        classes < call.size(kShortestWideRow) ? kernels::cross_entropy_short_rows : kernels::cross_entropy_rows;
    const CrossEntropyPlan plan{
        .logits = dense_logits.data(),
        .labels = dense_labels.data(),
        .losses = losses.data(),
        .gradient = gradient.data(),
        .rows = rows,
        .classes = classes,
        .task_rows = index::round_up(index::ceil_div(call.size(kTaskElements), classes), call.lanes(kernel)),
        .batch = to_float(batch)};
    call.run(kernel, plan, {index::ceil_div(rows, plan.task_rows), call.workers_for(rows * classes / kLossRate)});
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
    return batch == 0 ? sum : canonical(div(sum, to_float(batch)));
  });
}

void mean_loss(const ConstView& losses, const View& output, const Options& options) {
  with_call(options, [&](const Call& /*call*/) {
    if (losses.shape().size() != 1) {
      refuse(ErrorCode::invalid_argument, "losses has shape ", losses.shape(), "; it must be [N]");
    }
    checked_output("output", output, {}, {checked_input("losses", losses)});
    const std::int64_t images = losses.size();
    *output.data() = mean_loss({image_sum_partial(losses, {images, 0, images}, options)}, options);
  });
}

void sgd_step(const View& parameter, const ConstView& gradient, const std::optional<View>& velocity,
              const SgdSpec& spec, const Options& options) {
  with_call(options, [&](const Call& call) {
    check_sgd(spec, velocity.has_value());
    const Region source = checked_input("gradient", gradient);
    const Region target = checked_output("parameter", parameter, gradient.shape(), {source});
    if (velocity) checked_output("velocity", *velocity, gradient.shape(), {source, target});
    const Contiguous dense(call, gradient);
    const SgdPlan plan{.parameter = parameter.data(),
                       .gradient = dense.data(),
                       .velocity = velocity ? velocity->data() : nullptr,
                       .elements = gradient.size(),
                       .task_elements = call.size(kTaskElements),
                       .spec = spec,
                       .decays = !is_equal(spec.weight_decay, 0.0F)};
    call.run(kernels::sgd_elements, plan,
             {index::ceil_div(plan.elements, plan.task_elements), call.workers_for(plan.elements / kSgdRate)});
  });
}

void random_uniform(const RandomStream& random, float low, float high, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_output("output", output, output.shape(), {});
    const float width = sub(high, low);
    if (!is_finite(width) || is_less(width, 0.0F)) {
      refuse(ErrorCode::invalid_argument, "low is ", low, " and high is ", high,
             "; high - low must be finite and not negative");
    }
    const UniformPlan plan{output.data(), output.size(), call.size(kTaskElements), key_of(random), low, width};
    call.run(kernels::uniform_elements, plan,
             {index::ceil_div(plan.elements, plan.task_elements), call.workers_for(plan.elements / kUniformRate)});
  });
}

Tensor random_uniform(const RandomStream& random, float low, float high, const Shape& shape, const Options& options) {
  Tensor output = Tensor::uninitialized(shape);
  random_uniform(random, low, high, output, options);
  return output;
}

void random_permutation(const RandomStream& random, const IndexView& output) {
  checked_output("output", output, output.shape(), {});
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
