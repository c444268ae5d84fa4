#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "bench/harness/problem.hpp"

namespace bench {

// What a contender's result is held to before it is timed.
enum class Agreement {
  same_bits,    // It keeps the order of the operation, or the order cannot matter.
  other_order,  // It adds in its own order or fuses products, so it must only come close.
  none,         // It is a limit of the machine, and computes something else.
};

// One way to solve one problem on some number of threads. Layouts are converted and memory allocated beforehand.
struct Contender {
  // Makes `warm_ups` calls, and returns the seconds that `calls` more take.
  std::function<double(std::int64_t warm_ups, std::int64_t calls)> time;
  Agreement agreement = Agreement::same_bits;
  // Brings the last result to the problem's output, if a call does not write it there.
  std::function<void()> publish = [] {};
};

// Empty if the contender does not offer the operation.
using Entry = std::optional<Contender>;

// A template, so that a call of some nanoseconds pays for no std::function.
template <class Call>
auto timer(Call call) {
  return [call](std::int64_t warm_ups, std::int64_t calls) mutable {
    const auto repeat = [&](std::int64_t count) {
      for (; count > 0; --count) {
        call();
        asm volatile("" ::: "memory");
      }
    };
    repeat(warm_ups);
    const auto start = std::chrono::steady_clock::now();
    repeat(calls);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

// What an outside library can promise: moves and maxima of data without NaN or -0.0 have one right answer.
inline Agreement peer_agreement(const Problem& problem) {
  const bool exact = problem.operation == Operation::permute || problem.operation == Operation::max_pool;
  return exact ? Agreement::same_bits : Agreement::other_order;
}

// A contender before it is prepared. The report takes the quickest variant of each outside library.
struct Candidate {
  std::string name;
  std::string variant;
  bool threaded = true;  // If not, it is timed once for all thread counts.
  std::function<Entry(const Problem& problem, int threads)> prepare;
};

Entry reference(const Problem& problem, int threads);
Entry plain_loop(const Problem& problem, int threads);
Entry eigen(const Problem& problem, int threads);
Entry onednn(const Problem& problem, int threads);
Entry onednn_channels_last(const Problem& problem, int threads);
Entry memory_limit(const Problem& problem, int threads);

// `fused` and `unfused`, with a variant for each register width of this CPU.
std::vector<Candidate> peak_candidates();

std::string eigen_version();
std::string onednn_version();

}  // namespace bench
