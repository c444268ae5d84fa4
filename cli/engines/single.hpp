#pragma once

#include "cli/engines/computation.hpp"
#include "cli/engines/plain.hpp"
#include "reference/mirrored/mirrored.hpp"

namespace samebits::cli::bind {

// Peak memory per element of a mirrored array, from the table in docs/reference.md.
inline constexpr std::int64_t kTreeBytesPerElement = 90;

// For an operation with one output: fast(output, options), and run_reference() that returns a plain tensor.
template <class Fast, class Reference>
Computation single(std::string title, const Shape& input, const Shape& output, Fast fast, Reference run_reference,
                   std::int64_t tree_elements = 0) {
  return {.title = std::move(title),
          .input = input,
          .output = output,
          .fast = [fast](Result& result, const Options& options) { fast(result.values.view(), options); },
          .reference =
              [run_reference](const Progress& progress) {
                const reference::mirrored::ProgressScope scope(progress);
                return Result{from_plain(run_reference())};
              },
          .reference_tree_bytes = tree_elements * kTreeBytesPerElement};
}

}  // namespace samebits::cli::bind
