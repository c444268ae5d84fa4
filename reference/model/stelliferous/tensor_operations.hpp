// Assumed: stelliferous, tensor_access.bend and tensor_operations.bend.
#pragma once

#include <algorithm>
#include <cstdint>

#include "reference/model/envelope.hpp"
#include "reference/model/stelliferous/storage_buffer.hpp"

namespace samebits::reference::model::stelliferous {

namespace tensor_access {

struct Pool {
  U32 height;
  U32 width;
  U32 kernel;
  U32 stride;
  U32 padding;
  U32 out_height;
  U32 out_width;
};

// One sweep of one window: folds its samples from `pad`, in increasing coordinate. Outside the extent a sample is
// `pad`.
template <class Element, class Operation, class Sample>
Element fold_window(const Operation& operation, const Element& pad, const Pool& pool, std::uint64_t window, U32 extent,
                    const Sample& sample) {
  Element accumulator = pad;
  for (std::uint64_t tap = 0; tap < pool.kernel.bits; ++tap) {
    const std::uint64_t padded = window * pool.stride.bits + tap;
    const bool inside = padded >= pool.padding.bits && padded - pool.padding.bits < extent.bits;
    accumulator = operation(accumulator, inside ? sample(padded - pool.padding.bits) : pad);
  }
  return accumulator;
}

}  // namespace tensor_access

namespace tensor_operations {

using storage_buffer::Buffer;
using tensor_access::Pool;

template <class Value>
struct Outcome {
  bool accepted;
  Value value;
};

inline bool pool_geometry(const Pool& pool) {
  const auto exact = [&pool](U32 extent, U32 out_extent) {
    const U32 padded = extent + U32(2) * pool.padding;
    return pool.kernel <= padded && out_extent == (padded - pool.kernel) / pool.stride + U32(1);
  };
  const U32 largest = std::max({pool.height, pool.width, pool.kernel, pool.stride, pool.padding});
  return largest <= U32(EnvelopeScope::current().pool_extent) && U32(0) < pool.kernel && U32(0) < pool.stride &&
         exact(pool.height, pool.out_height) && exact(pool.width, pool.out_width);
}

// Sweeps the columns into `middle`, which is [planes, height, out_width], then its rows into `output`. Hands back the
// input and the output either way. A buffer may be longer than the geometry calls for, and the rest of it is left
// alone.
template <class Element, class Operation>
Outcome<std::pair<Buffer<Element>, Buffer<Element>>> pool(const Operation& operation, const Element& pad,
                                                          const Buffer<Element>& input, const Pool& pool, U32 planes,
                                                          const Buffer<Element>& middle,
                                                          const Buffer<Element>& output) {
  const auto cells = [planes](U32 rows, U32 columns) {
    return Nat::mul(U32::to_nat(planes), Nat::mul(U32::to_nat(rows), U32::to_nat(columns)));
  };
  const auto holds = [&cells](const Buffer<Element>& buffer, U32 rows, U32 columns) {
    return cells(rows, columns) <= U32::to_nat(buffer.length) && buffer.length.bits <= buffer.array.size();
  };
  const auto write_rows = [&](const Buffer<Element>& buffer, U32 rows, const auto& value_at) {
    return Buffer<Element>{Array<Element>::overwrite(buffer.array, cells(rows, pool.out_width).to_uint64(), value_at),
                           buffer.length};
  };
  if (!pool_geometry(pool) || !holds(input, pool.height, pool.width) || !holds(middle, pool.height, pool.out_width) ||
      !holds(output, pool.out_height, pool.out_width)) {
    return {false, {input, output}};
  }
  const std::uint64_t out_width = pool.out_width.bits;
  const Buffer<Element> lines = write_rows(middle, pool.height, [&](std::uint64_t cell) {
    const std::uint64_t row = cell / out_width;
    return fold_window(operation, pad, pool, cell % out_width, pool.width,
                       [&](std::uint64_t x) { return input.array.at(U32(row * pool.width.bits + x)); });
  });
  const Buffer<Element> pooled = write_rows(output, pool.out_height, [&](std::uint64_t cell) {
    const std::uint64_t row = cell / out_width;
    const std::uint64_t plane = row / pool.out_height.bits;
    return fold_window(operation, pad, pool, row % pool.out_height.bits, pool.height, [&](std::uint64_t y) {
      return lines.array.at(U32((plane * pool.height.bits + y) * out_width + cell % out_width));
    });
  });
  return {true, {input, pooled}};
}

}  // namespace tensor_operations

}  // namespace samebits::reference::model::stelliferous
