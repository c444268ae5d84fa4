// Assumed: stelliferous, tensor_band.bend, tensor_band_window.bend and tensor_band_pool.bend.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <variant>

#include "reference/model/stelliferous/tensor_operations.hpp"

namespace samebits::reference::model::stelliferous {

namespace tensor_band {

struct Geometry {
  U32 batch;
  U32 channels;
  U32 height;
  U32 width;
};

// Consecutive rows of one image, possibly none, as [channels][rows][width]. `first` is counted across images.
template <class Element>
struct Leaf {
  U32 first;
  U32 rows;
  storage_buffer::Buffer<Element> buffer;
};

// A binary tree whose leaves, left to right, hold each row once and in order.
template <class Element>
class Bands {
 public:
  explicit Bands(Leaf<Element> leaf) : tree_(std::move(leaf)) {}
  Bands(Bands left, Bands right) : tree_(std::make_shared<const Fork>(std::move(left), std::move(right))) {}

  bool is_leaf() const { return tree_.index() == 0; }
  const Leaf<Element>& leaf() const { return std::get<0>(tree_); }
  const Bands& left() const { return std::get<1>(tree_)->first; }
  const Bands& right() const { return std::get<1>(tree_)->second; }
  U32 first() const { return is_leaf() ? leaf().first : left().first(); }

  // The cell in whichever leaf holds `row`, which is counted across images.
  Element at(const Geometry& geometry, U32 channel, U32 row, U32 column) const {
    if (!is_leaf()) return (row < right().first() ? left() : right()).at(geometry, channel, row, column);
    return leaf().buffer.array.at((channel * leaf().rows + row - leaf().first) * geometry.width + column);
  }

 private:
  using Fork = std::pair<Bands, Bands>;
  std::variant<Leaf<Element>, std::shared_ptr<const Fork>> tree_;
};

// The leaves as one [batch, channels, height, width] buffer.
template <class Element>
storage_buffer::Buffer<Element> gather(const Bands<Element>& bands, const Geometry& geometry, const Element& fill) {
  const U32 plane = geometry.height * geometry.width;
  const U32 image = geometry.channels * plane;
  return write_all(storage_buffer::filled(fill, geometry.batch * image), [&](std::uint64_t index) {
    const U32 cell(index);
    const U32 row = cell / image * geometry.height + cell % plane / geometry.width;
    return bands.at(geometry, cell % image / plane, row, cell % geometry.width);
  });
}

}  // namespace tensor_band

namespace tensor_band_window {

struct Geometry {
  tensor_band::Geometry input;
  U32 kernel;
  U32 stride;
  U32 padding;
  U32 out_height;
  U32 out_width;
};

// The first output row that belongs to input row `row` of an image or to a later one.
inline U32 output_row(const Geometry& window, U32 row) {
  if (row == window.input.height) return window.out_height;
  return std::min(window.out_height, (row + window.stride - U32(1)) / window.stride);
}

}  // namespace tensor_band_window

namespace tensor_band_pool {

using tensor_band::Bands;
using tensor_band::Leaf;

template <class Element>
struct Context {
  tensor_band_window::Geometry window;
  Element pad;
  Element fill;
  U32 workers;
};

// The output rows that belong to one leaf. It reads its own rows and its neighbours' from `all`.
template <class Element, class Operation>
Leaf<Element> pool_leaf(const Operation& operation, const Context<Element>& context, const Bands<Element>& all,
                        const Leaf<Element>& leaf) {
  const tensor_band_window::Geometry& window = context.window;
  const tensor_band::Geometry& input = window.input;
  const tensor_access::Pool pool{input.height,   input.width,       window.kernel,   window.stride,
                                 window.padding, window.out_height, window.out_width};
  const U32 image = leaf.first / input.height;
  const U32 first = output_row(window, leaf.first % input.height);
  const U32 rows = output_row(window, leaf.first % input.height + leaf.rows) - first;
  const auto pooled_cell = [&](std::uint64_t index) {
    const U32 channel = U32(index) / window.out_width / rows;
    const U32 row = first + U32(index) / window.out_width % rows;
    const U32 column = U32(index) % window.out_width;
    return fold_window(operation, context.pad, pool, row.bits, input.height, [&](std::uint64_t y) {
      return fold_window(operation, context.pad, pool, column.bits, input.width, [&](std::uint64_t x) {
        return all.at(input, channel, image * input.height + U32(y), U32(x));
      });
    });
  };
  const auto empty = storage_buffer::filled(context.fill, input.channels * rows * window.out_width);
  return {image * window.out_height + first, rows, write_all(empty, pooled_cell)};
}

template <class Element, class Operation>
Bands<Element> pool_tree(const Operation& operation, const Context<Element>& context, const Bands<Element>& all,
                         const Bands<Element>& part) {
  if (part.is_leaf()) return Bands<Element>(pool_leaf(operation, context, all, part.leaf()));
  return {pool_tree(operation, context, all, part.left()), pool_tree(operation, context, all, part.right())};
}

// A tree of the same form, leaf for leaf.
template <class Element, class Operation>
Bands<Element> execute(const Operation& operation, const Context<Element>& context, const Bands<Element>& bands) {
  return pool_tree(operation, context, bands, bands);
}

}  // namespace tensor_band_pool

}  // namespace samebits::reference::model::stelliferous
