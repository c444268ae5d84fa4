// The bias gradient of planes that have many runs. streamed_runs.hpp says why a plane's sum is the reference's. Those
// sums then go through the images' tree, with a lane for each channel.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/streamed_runs.hpp"
#include "fast/gradient/kernels/results.hpp"
#include "fast/gradient/plan.hpp"

SAMEBITS_TARGET_BEGIN

void bias_grad_streams(const BiasPlan& plan, std::int64_t task, float* scratch) {
  const gradient::Block block = plan.tiling.block(task);
  const std::int64_t channels = block.columns.size();
  const RowStack stack{scratch, plan.pitch};
  float* const row = stack.level(plan.levels);
  std::fill_n(row, plan.pitch, 0.0F);
  PairTree tree(block.images.size());
  std::int64_t filled = 0;
  const auto take = [&](float sum) {
    row[filled] = sum;
    if (++filled < channels) return;
    filled = 0;
    push_leaves<1>(RowLeaves{{row, 0}}, stack, tree.push(), channels);
  };
  StreamedSums planes(plan.dy, plan.runs, plan.piece_runs, take);
  for (std::int64_t image = block.images.begin; image < block.images.end; ++image) {
    for (std::int64_t channel = block.columns.begin; channel < block.columns.end; ++channel) {
      planes.add(index::batch_address<std::int64_t>(plan.tiling.columns.count, plan.positions, image, channel, 0));
    }
  }
  planes.flush();
  write_row(stack.level(0), block.output, channels);
}

SAMEBITS_TARGET_END
