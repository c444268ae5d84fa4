// The reference as a contender, and as the judge of the results.

#include "bench/harness/check.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "bench/harness/ours.hpp"
#include "reference/ops/ops.hpp"

namespace bench {
namespace {

namespace ref = samebits::reference;

// The reference takes up to a microsecond for a step.
constexpr std::int64_t kMostReferenceSteps = std::int64_t{1} << 20;
constexpr std::int64_t kMostCheckedSteps = 5 * kMostReferenceSteps;

struct Range {
  std::int64_t begin;
  std::int64_t count;
};

// Part of the first two axes.
ref::Tensor slice(const Array& array, Range first, Range second) {
  ref::Tensor part{array.shape(), {}};
  const std::int64_t row = array.size() / part.shape[0], cell = row / part.shape[1];
  for (std::int64_t index = first.begin; index < first.begin + first.count; ++index) {
    const float* start = array.data() + index * row + second.begin * cell;
    part.values.insert(part.values.end(), start, start + second.count * cell);
  }
  part.shape[0] = first.count;
  part.shape[1] = second.count;
  return part;
}

ref::Tensor whole(const Array& array) { return {array.shape(), {array.data(), array.data() + array.size()}}; }

struct Operands {
  ref::Tensor x = {}, weight = {}, dy = {};
  std::int64_t groups = 1;
};

ref::Tensor solve(const Problem& problem, const Operands& in) {
  const Layer& layer = problem.layer;
  const ref::Window window = ref::square_window(layer.kernel, layer.stride, layer.padding);
  switch (problem.operation) {
    case Operation::permute:
      return ref::permute(in.x, problem.axes);
    case Operation::sum:
      return ref::sum(in.x, {problem.axes, false, problem.grouped ? ref::SumOrder::kGrouped : ref::SumOrder::kStrict});
    case Operation::max_pool:
      return ref::max_pool2d(in.x, window);
    case Operation::avg_pool:
      return ref::avg_pool2d(in.x, window);
    case Operation::bias_grad:
      return ref::conv2d_bias_grad(in.x);
    case Operation::conv:
      if (problem.is_linear()) return ref::linear(in.x, in.weight);
      return ref::conv2d(in.x, in.weight, std::nullopt, window, in.groups);
    case Operation::weight_grad:
      if (problem.is_linear()) return ref::linear_weight_grad(in.x, in.dy);
      return ref::conv2d_weight_grad(in.x, in.dy, window, in.groups);
    default:
      if (problem.is_linear()) return ref::linear_input_grad(in.dy, in.weight);
      return ref::conv2d_input_grad(in.dy, in.weight, layer.height, layer.width, window, in.groups);
  }
}

bool same_bits(std::span<const float> left, std::span<const float> right) {
  return left.size() == right.size() && std::memcmp(left.data(), right.data(), left.size_bytes()) == 0;
}

// The reference would take minutes on a whole layer, so it gets the operands of the last plane of the result.
ref::Tensor last_plane_by_reference(const Problem& problem) {
  const Layer& layer = problem.layer;
  const auto last = [](std::int64_t extent, std::int64_t count = 1) { return Range{extent - count, count}; };
  const std::int64_t inputs = layer.channels / layer.groups, outputs = layer.outputs / layer.groups;
  const Range images{0, layer.images}, image = last(layer.images), channel = last(layer.channels);
  Operands part;
  if (problem.operation == Operation::conv) {
    part.x = slice(problem.x, image, last(layer.channels, inputs));
    part.weight = slice(problem.weight, last(layer.outputs), {0, inputs});
  } else if (problem.operation == Operation::weight_grad) {
    part.x = slice(problem.x, images, channel);
    part.dy = slice(problem.dy, images, last(layer.outputs));
  } else if (problem.operation == Operation::input_grad) {
    part.dy = slice(problem.dy, image, last(layer.outputs, outputs));
    part.weight = slice(problem.weight, last(layer.outputs, outputs), last(inputs));
  } else {
    part.x = slice(problem.x, problem.is_pooling() ? image : images, channel);
  }
  return solve(problem, part);
}

std::int64_t planes_of_result(const Problem& problem) {
  const Extents& shape = problem.output.shape();
  return shape[0] * (shape.size() > 1 ? shape[1] : 1);
}

}  // namespace

Entry reference(const Problem& problem, int) {
  if (problem.steps() > kMostReferenceSteps) return std::nullopt;
  const Operands operands{whole(problem.x), whole(problem.weight), whole(problem.dy), problem.layer.groups};
  const auto result = std::make_shared<ref::Tensor>();
  return Contender{timer([&problem, operands, result] { *result = solve(problem, operands); }), Agreement::same_bits,
                   [&problem, result] { std::ranges::copy(result->values, problem.output.data()); }};
}

Checker::Checker(const Problem& problem) : problem_(problem) {
  if (problem.operation == Operation::peak) return;
  ours(problem, 1).time(0, 1);
  answer_ = Array(problem.output.shape());
  std::ranges::copy(problem.output.values(), answer_.data());

  // Far above what another order can cause, and far below what a wrong layout or window would.
  if (problem.operation == Operation::sum) {
    const auto [outer, length, inner] = problem.sum;
    exact_sums_.resize(answer_.size());
    double magnitude = 0;
    const float* term = problem.x.data();
    for (std::int64_t row = 0; row < outer * length; ++row) {
      double* sums = &exact_sums_[row / length * inner];
      for (std::int64_t column = 0; column < inner; ++column, ++term) {
        sums[column] += *term;
        magnitude += std::abs(*term);
      }
    }
    tolerance_ = 2e-4 * magnitude / static_cast<double>(answer_.size());
  } else if (peer_agreement(problem) == Agreement::other_order) {
    for (const float value : answer_.values()) tolerance_ = std::max(tolerance_, 1e-3 * std::abs(value));
  }

  if (problem.operation == Operation::permute || problem.operation == Operation::sum) {
    run_and_check("the plain loop", *plain_loop(problem, 1));
  } else if (problem.steps() / planes_of_result(problem) > kMostCheckedSteps) {
    const Entry peer = problem.is_convolution() ? onednn(problem, 1) : eigen(problem, 1);
    run_and_check(peer ? "a peer" : "the plain loop", peer ? *peer : *plain_loop(problem, 1));
  } else {
    const ref::Tensor tail = last_plane_by_reference(problem);
    if (!same_bits(tail.values, answer_.values().last(tail.values.size()))) {
      throw std::runtime_error("the library's bits differ from the reference's");
    }
  }
}

double Checker::run_and_check(const std::string& name, const Contender& contender) const {
  if (contender.agreement == Agreement::none) return contender.time(0, 1);
  const std::span<float> result = problem_.output.values();
  std::ranges::fill(result, NAN);
  const double seconds = contender.time(0, 1);
  contender.publish();
  if (same_bits(result, answer_.values())) return seconds;
  if (contender.agreement == Agreement::same_bits) throw std::runtime_error(name + " and the library differ in bits");
  for (std::size_t index = 0; index < result.size(); ++index) {
    const double expected = exact_sums_.empty() ? answer_.data()[index] : exact_sums_[index];
    if (!(std::abs(result[index] - expected) <= tolerance_)) {
      throw std::runtime_error(name + " gives " + std::to_string(result[index]) + " at element " +
                               std::to_string(index) + ", where " + std::to_string(expected) + " is right");
    }
  }
  return seconds;
}

}  // namespace bench
