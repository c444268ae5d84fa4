#include "properties/symbolic/prove/excuses.hpp"

#include <algorithm>

namespace samebits::symbolic {

// The kernel takes a row's maximum in another order, which can change a zero's sign or a NaN on the way. That no result
// shows this is tested.
InputPremise premise_for(const operations::Call& call) {
  const std::string_view name = call.operation().name;
  if (name == "cross_entropy_with_grad" || name.ends_with("softmax"))
    return {kNumber & ~kZero, "no logit is NaN or a zero"};
  return {};
}

std::string_view excuse_for(const operations::Call& call) {
  const operations::Operation& row = call.operation();
  if (row.name == "random_uniform" || row.name == "random_permutation") {
    return "it has no input values to range over; its generator is tested against published answers";
  }
  if (row.name.find("max_pool") != std::string_view::npos && call.requested.any()) {
    return "an index is a branch on every cell of its window, so indices, and the maxima beside them, are tested";
  }
  const auto gives_other_type = [&](const operations::OutputRule& output) {
    return !output.info->optional && output.info->type != operations::ElementType::float32;
  };
  if (row.name == "to_float32" || std::ranges::any_of(row.outputs, gives_other_type)) {
    return "comparisons, casts, places and sorted orders are branches on data, so they are tested";
  }
  if (row.name == "pool2d") {
    return "this row's function works on bit patterns; the generic pooling is proved for any function instead";
  }
  return {};
}

std::string_view excuse_for(const operations::Call& call, const Trace& trace) {
  // A long row is looked at before its first kernel starts.
  const bool speculates = std::ranges::all_of(trace.kernels, [](const KernelVariant* kernel) {
    return kernel->operation != "sum" || kernel->name == "sum_lanes" || kernel->name == "sum_segments";
  });
  if (call.operation().name != "sum" || !speculates) return {};
  return "a long run of a sum speculates on the bits of its total; that method has Z3 proofs of its own, and tests";
}

bool holds_symbols(const operations::InputInfo& input) {
  return input.type == operations::ElementType::float32 && input.name != "attn_bias";
}

}  // namespace samebits::symbolic
