#include "samebits/permute.hpp"

#include "fast/permute/contiguous.hpp"
#include "fast/permute/plan.hpp"
#include "fast/runtime/call.hpp"

namespace samebits {
namespace {

using namespace fast;

Shape permuted(const Shape& input, const Axes& resolved) {
  Shape output;
  for (const std::int64_t axis : resolved) output.push_back(input[axis]);
  return output;
}

// Whether the loops, in some order, visit every float of one contiguous stretch once.
bool is_dense(const LoopNest& nest) {
  std::int64_t covered = 1;
  for (int found = 0; found < nest.rank(); ++found) {
    int depth = 0;
    while (depth < nest.rank() && nest[depth].stride != covered) ++depth;
    if (depth == nest.rank()) return false;
    covered *= nest[depth].extent;
  }
  return true;
}

}  // namespace

void fast::copy_row_major(const Call& call, const float* first, const Shape& shape, const Strides& strides,
                          std::int64_t words, float* output) {
  LoopNest nest;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) nest.append({shape[axis], strides[axis] * words});
  nest.append({words, 1});
  run_permute(call, first, nest, is_dense(nest), nullptr, output);
}

void fast::copy_part(const Call& call, const ConstView& part, const float* end, float* output) {
  LoopNest nest;
  const Strides strides = part.strides();
  for (std::size_t axis = 0; axis < strides.size(); ++axis) nest.append({part.shape()[axis], strides[axis]});
  run_permute(call, part.data(), nest, is_dense(nest), end, output);
}

Shape permute_shape(const Shape& input, const Axes& axes) {
  count_elements("input", input);
  return permuted(input, resolve_permutation(input, axes));
}

void permute(const ConstView& input, const Axes& axes, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Region source = checked_input("input", input);
    const Axes resolved = resolve_permutation(input.shape(), axes);
    checked_output("output", output, permuted(input.shape(), resolved), {source});
    if (source.begin == source.end) return;
    std::array<std::int64_t, kMaxRank> strides;
    write_strides(input, strides.data());
    LoopNest nest;
    for (const std::int64_t axis : resolved) nest.append({input.shape()[axis], strides[axis]});
    run_permute(call, input.data(), nest, input.is_contiguous() || is_dense(nest), nullptr, output.data());
  });
}

Tensor permute(const ConstView& input, const Axes& axes, const Options& options) {
  Tensor output = Tensor::uninitialized(permute_shape(input.shape(), axes));
  permute(input, axes, output, options);
  return output;
}

}  // namespace samebits
