#pragma once

#include <cstdint>
#include <string>

#include "fast/gradient/traversal.hpp"

// How a gradient is cut into tasks.
namespace samebits::fast::gradient {

// `count` things in blocks of `size`.
struct Blocks {
  std::int64_t count = 1;
  std::int64_t size = 1;
  std::int64_t period = 0;  // If not 0, it divides `count`, and no block crosses a multiple of it.

  std::int64_t blocks() const {
    return period == 0 ? index::ceil_div(count, size) : count / period * index::ceil_div(period, size);
  }
};

// What one task computes.
// Stands for: kernel_parameter_gradient.Context
struct Block {
  Range images;
  std::int64_t matrix;
  Range rows;
  Range columns;
  float* output;  // Of its first row and column.
};

// A gradient as `matrices` row-major matrices, cut into tasks. Each block of images is a subtree of the pair tree, and
// has a whole gradient of its own at `output`.
struct Tiling {
  Blocks images = {};
  std::int64_t matrices = 1;
  Blocks rows = {};
  Blocks columns = {};
  float* output = nullptr;

  std::int64_t elements() const { return matrices * rows.count * columns.count; }
  std::int64_t tasks() const { return images.blocks() * matrices * rows.blocks() * columns.blocks(); }
  Block block(std::int64_t task) const;
};

std::string describe(const Tiling& tiling);

// `count` in blocks of nearly one size: a multiple of `multiple`, and at most `most`, which is a multiple too.
Blocks even_blocks(std::int64_t count, std::int64_t most, std::int64_t multiple);

// Cuts the images into subtrees of at least `fewest_images` until there are enough tasks for `workers`.
void share_images(Tiling& tiling, int workers, std::int64_t fewest_images);

// Halves `blocks`, which is the rows or columns of `tiling`, until there are enough tasks for `workers`.
void share_blocks(Tiling& tiling, Blocks& blocks, int workers, std::int64_t smallest, std::int64_t multiple);

}  // namespace samebits::fast::gradient
