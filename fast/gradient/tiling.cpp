#include "fast/gradient/tiling.hpp"

#include <bit>

#include "fast/index/permute.hpp"
#include "fast/runtime/text.hpp"

namespace samebits::fast::gradient {
namespace {

// With this many, the worker that takes the last task keeps the others waiting for a few percent of the time.
constexpr std::int64_t kTasksPerWorker = 8;
// The subtrees' own gradients may take 1 MiB for each worker.
constexpr std::int64_t kSubtreeFloatsPerWorker = std::int64_t{1} << 18;

bool has_enough_tasks(const Tiling& tiling, int workers) {
  return workers == 1 || tiling.tasks() >= kTasksPerWorker * workers;
}

// Most calls have one block along most axes, and a tiny call should not pay for divisions.
Range take_block(std::int64_t& task, const Blocks& blocks) {
  if (blocks.size >= blocks.count) return {0, blocks.count};
  std::int64_t block = index::take_coordinate(task, blocks.blocks());
  if (blocks.period == 0) return index::tile_of(blocks.count, blocks.size, block);
  const Range within = take_block(block, {blocks.period, blocks.size});
  return {block * blocks.period + within.begin, block * blocks.period + within.end};
}

}  // namespace

Block Tiling::block(std::int64_t task) const {
  const Range row_block = take_block(task, rows);
  const Range column_block = take_block(task, columns);
  const std::int64_t matrix = take_block(task, {matrices, 1}).begin;
  const std::int64_t subtree = task;
  return {index::tile_of(images.count, images.size, subtree), matrix, row_block, column_block,
          output + subtree * elements() + (matrix * rows.count + row_block.begin) * columns.count + column_block.begin};
}

std::string describe(const Tiling& tiling) {
  const auto text = [](const Blocks& blocks) { return text_of(blocks.size) + "/" + text_of(blocks.count); };
  return fields("images", text(tiling.images), "matrices", tiling.matrices, "rows", text(tiling.rows), "columns",
                text(tiling.columns));
}

Blocks even_blocks(std::int64_t count, std::int64_t most, std::int64_t multiple) {
  if (count <= most) return {count, count};
  return {count, index::round_up(index::ceil_div(count, index::ceil_div(count, most)), multiple)};
}

void share_images(Tiling& tiling, int workers, std::int64_t fewest_images) {
  while (!has_enough_tasks(tiling, workers)) {
    const auto half = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(tiling.images.size)) / 2);
    if (half < fewest_images) return;
    const Blocks halved{tiling.images.count, half};
    if (halved.blocks() * tiling.elements() > kSubtreeFloatsPerWorker * workers) return;
    tiling.images = halved;
  }
}

void share_blocks(Tiling& tiling, Blocks& blocks, int workers, std::int64_t smallest, std::int64_t multiple) {
  while (!has_enough_tasks(tiling, workers)) {
    const std::int64_t half = index::round_up(index::ceil_div<std::int64_t>(blocks.size, 2), multiple);
    if (half < smallest || half >= blocks.size) return;
    blocks.size = half;
  }
}

}  // namespace samebits::fast::gradient
