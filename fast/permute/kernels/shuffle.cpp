// A permute whose neighbouring outputs have near inputs. It only moves words.

#include "fast/blocks/shuffles.hpp"
#include "fast/permute/plan.hpp"

SAMEBITS_TARGET_BEGIN

// The tiles are one column each, and follow each other in the output.
void permute_shuffle(const PermutePlan& plan, std::int64_t task, float* /*scratch*/) {
  const auto tiles = index::tile_of(plan.tiles, plan.tiles_per_task, task);
  const Tile last = plan.tile(tiles.end - 1);
  for (std::int64_t number = tiles.begin; number < tiles.end; ++number) {
    const Tile tile = plan.tile(number);
    copy_shuffled(plan.shuffles, tile.input, plan.input_end, tile.output, tile.rows, last.output + last.rows);
  }
}

SAMEBITS_TARGET_END
