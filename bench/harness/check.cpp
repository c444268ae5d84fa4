// The reference as a contender, and as the judge of the results.

#include "bench/harness/check.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "bench/harness/ours.hpp"
#include "bench/harness/table_call.hpp"

namespace bench {
namespace {

// The reference takes some nanoseconds for a step.
constexpr std::int64_t kMostTimedSteps = std::int64_t{1} << 20;
constexpr std::int64_t kMostCheckedSteps = std::int64_t{1} << 27;

Contender on_reference(const Problem& problem) {
  return {timer([&call = problem.table->call] { call.run(samebits::operations::Engine::reference); })};
}

bool same_bits(const Array& left, const Array& right) {
  return std::memcmp(left.data(), right.data(), left.values().size_bytes()) == 0;
}

}  // namespace

Entry reference(const Problem& problem, int) {
  return problem.steps() > kMostTimedSteps ? Entry() : on_reference(problem);
}

Checker::Checker(const Problem& problem) : problem_(problem) {
  if (problem.operation == Operation::peak) return;
  run(ours(problem, 1));
  for (const Array& output : problem.table->outputs) answers_.push_back(output.copy());
  const Array& answer = answers_.front();

  // Far above what another order can cause, and far below what a wrong layout or window would.
  if (problem.operation == Operation::sum) {
    const auto [outer, length, inner] = problem.sum;
    exact_sums_.resize(answer.size());
    double magnitude = 0;
    const float* term = problem.x.data();
    for (std::int64_t row = 0; row < outer * length; ++row) {
      double* sums = &exact_sums_[row / length * inner];
      for (std::int64_t column = 0; column < inner; ++column, ++term) {
        sums[column] += *term;
        magnitude += std::abs(*term);
      }
    }
    tolerance_ = 2e-4 * magnitude / static_cast<double>(answer.size());
  } else if (peer_agreement(problem) == Agreement::other_order) {
    for (const float value : answer.values()) tolerance_ = std::max(tolerance_, 1e-3 * std::abs(value));
  }

  const Entry loop = problem.has_peers() ? plain_loop(problem, 1) : Entry();
  if (loop && loop->agreement == Agreement::same_bits && !problem.is_convolution()) {
    run_and_check("the plain loop", *loop);
  } else if (!problem.has_peers() || problem.steps() <= kMostCheckedSteps) {
    run_and_check("the reference", on_reference(problem));
  } else {
    const Entry peer = problem.is_convolution() ? onednn(problem, 1) : eigen(problem, 1);
    run_and_check(peer ? "a peer" : "a plain loop", peer ? *peer : loop ? *loop : on_reference(problem));
  }
}

double Checker::run(const Contender& contender) const {
  for (const Array& output : problem_.table->outputs) std::ranges::fill(output.values(), NAN);
  problem_.table->call.restore_updated();
  const double seconds = contender.time(0, 1);
  contender.publish();
  return seconds;
}

double Checker::run_and_check(const std::string& name, const Contender& contender) const {
  if (contender.agreement == Agreement::none) return contender.time(0, 1);
  const double seconds = run(contender);
  if (std::ranges::equal(problem_.table->outputs, answers_, same_bits)) return seconds;
  if (contender.agreement == Agreement::same_bits) throw std::runtime_error(name + " and the library differ in bits");
  const std::span<float> result = problem_.output.values();
  for (std::size_t index = 0; index < result.size(); ++index) {
    const double expected = exact_sums_.empty() ? answers_.front().data()[index] : exact_sums_[index];
    if (!(std::abs(result[index] - expected) <= tolerance_)) {
      throw std::runtime_error(name + " gives " + std::to_string(result[index]) + " at element " +
                               std::to_string(index) + ", where " + std::to_string(expected) + " is right");
    }
  }
  return seconds;
}

}  // namespace bench
