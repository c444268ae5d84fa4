#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "samebits/bands.hpp"

// Pooling with the caller's own element type, operation and pad.
//
// Each window row is folded left to right from `pad`, and those lines top to bottom from `pad`, by
// `operation(accumulator, value)`. A cell outside the input reads `pad`, and so does a whole line outside it. The
// operation need not be associative or commutative, nor `pad` its identity.
//
// The operation is called from several threads at once, under the library's floating-point mode, and a line may be
// folded more than once: it must depend on its arguments alone. It is compiled with the caller's flags, and its bits
// are returned as they are. If it throws, the exception reaches the caller after all threads have stopped, and the
// output holds valid but unspecified elements. A `std::bad_alloc` arrives as an Error.
namespace samebits {

/// The most by which a kernel of `pool2d` may exceed the input's extent: each cell of padding costs an operation.
inline constexpr std::int64_t kMaxPool2dOverhang = std::int64_t{1} << 17;

namespace detail {

/// Windows along one axis. Tap `t` of window `w`, counted within the tile, reads `first + w * stride + t * dilation`.
struct PoolTileAxis {
  std::int64_t extent;    ///< Of the input.
  std::int64_t kernel;    ///< Taps in a window.
  std::int64_t stride;    ///< Between windows.
  std::int64_t dilation;  ///< Between taps.
  std::int64_t first;     ///< Under the first tap of the tile's first window.
  std::int64_t windows;   ///< In the tile.
};

/// A rectangle of outputs in each of some planes: one thread's task.
class SAMEBITS_API PoolTile {
 public:
  /// Moves to the tile's next plane, at first to its first. False if there is none.
  virtual bool next_plane() = 0;
  /// The start of a row of the input plane.
  virtual const void* input_row(std::int64_t row) = 0;
  /// The tile's first output in a row, which is counted within the tile.
  virtual void* output_row(std::int64_t row) = 0;

  PoolTileAxis rows{};           ///< Along the height.
  PoolTileAxis columns{};        ///< Along the width.
  std::int64_t cell_step = 1;    ///< The elements from one cell of an input row to the next.
  std::int64_t inner_begin = 0;  ///< The first window of a row that reads no padding.
  std::int64_t inner_end = 0;    ///< One past the last.
  std::int64_t ring_lines = 0;   ///< How many lines to keep: a power of two.

 protected:
  ~PoolTile() = default;
};

/// Checks the arguments of `pool2d`, and gives the shape of its result.
SAMEBITS_API Shape generic_pool_shape(const Shape& input, const PoolWindow& window);

/// Checks the arguments of `pool2d`, and calls `task` on tiles that cover the output once.
SAMEBITS_API void for_each_pool_tile(const PoolOperand& input, const PoolWindow& window, const PoolOperand& output,
                                     const Options& options, const std::function<void(PoolTile&)>& task);

/// One more tap for each of `count` accumulators. `Stride` is a constant where it can be, so that this vectorises.
template <class Element, class Operation, class Stride>
void fold_tap(Element* __restrict accumulators, const Element* values, Stride stride, std::int64_t count,
              const Operation& operation) {
  for (std::int64_t at = 0; at < count; ++at) {
    accumulators[at] = operation(std::move(accumulators[at]), values[at * stride]);
  }
}

/// The first sweep of one input row.
template <class Element, class Operation>
void fold_line(const PoolTile& tile, const Element* row, const Operation& operation, const Element& pad,
               Element* line) {
  const PoolTileAxis axis = tile.columns;
  const std::int64_t step = tile.cell_step;
  const auto one_by_one = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t window = begin; window < end; ++window) {
      Element accumulator = pad;
      for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
        const std::int64_t column = axis.first + window * axis.stride + tap * axis.dilation;
        accumulator = operation(std::move(accumulator), 0 <= column && column < axis.extent ? row[column * step] : pad);
      }
      line[window] = std::move(accumulator);
    }
  };
  const std::int64_t inner = tile.inner_end - tile.inner_begin;
  if (inner < 4) return one_by_one(0, axis.windows);
  one_by_one(0, tile.inner_begin);
  Element* const accumulators = line + tile.inner_begin;
  std::fill_n(accumulators, inner, pad);
  for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
    const Element* values = row + (axis.first + tile.inner_begin * axis.stride + tap * axis.dilation) * step;
    if (axis.stride * step == 1) {
      fold_tap(accumulators, values, std::integral_constant<int, 1>(), inner, operation);
    } else if (axis.stride * step == 2) {
      fold_tap(accumulators, values, std::integral_constant<int, 2>(), inner, operation);
    } else {
      fold_tap(accumulators, values, axis.stride * step, inner, operation);
    }
  }
  one_by_one(tile.inner_end, axis.windows);
}

/// Both sweeps of a tile. Lines wait in a ring for the windows below that share them.
template <class Element, class Operation>
void fold_tile(PoolTile& tile, const Operation& operation, const Element& pad) {
  const PoolTileAxis axis = tile.rows;
  const std::int64_t width = tile.columns.windows;
  BasicTensor<Element> ring(Shape{tile.ring_lines + 1, width}, pad);
  const Element* const padding = ring.data() + tile.ring_lines * width;
  std::vector<std::int64_t> row_in_slot;
  const auto line_of = [&](std::int64_t row) -> const Element* {
    if (row < 0 || row >= axis.extent) return padding;
    const std::int64_t slot = row & (tile.ring_lines - 1);
    Element* const line = ring.data() + slot * width;
    if (std::exchange(row_in_slot[static_cast<std::size_t>(slot)], row) != row) {
      fold_line(tile, static_cast<const Element*>(tile.input_row(row)), operation, pad, line);
    }
    return line;
  };
  while (tile.next_plane()) {
    row_in_slot.assign(static_cast<std::size_t>(tile.ring_lines), -1);
    for (std::int64_t window = 0; window < axis.windows; ++window) {
      auto* const output = static_cast<Element*>(tile.output_row(window));
      std::fill_n(output, width, pad);
      for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
        const Element* line = line_of(axis.first + window * axis.stride + tap * axis.dilation);
        fold_tap(output, line, std::integral_constant<int, 1>(), width, operation);
      }
    }
  }
}

/// The element type of a tensor, a view or a banded view.
template <class Element>
std::remove_const_t<Element> element_of(const BasicView<Element>&);
/// The element type of a tensor, a view or a banded view.
template <class Element>
std::remove_const_t<Element> element_of(const BasicBandedView<Element>&);
/// The element type of a tensor, a view or a banded view.
template <class Element>
Element element_of(const BasicTensor<Element>&);

/// A view of a tensor, or the view itself.
template <class Operand>
auto view_of(Operand& operand) {
  if constexpr (requires { operand.view(); }) {
    return operand.view();
  } else {
    return operand;
  }
}

}  // namespace detail

/// The element type of a `BasicTensor`, `BasicView` or `BasicBandedView`, without const.
template <class Operand>
using ElementOf = decltype(detail::element_of(std::declval<Operand>()));

/// A writable `BasicTensor`, `BasicView` or `BasicBandedView` of `Element`.
template <class Output, class Element>
concept OutputOf =
    std::is_convertible_v<Output, BasicView<Element>> || std::is_convertible_v<Output, BasicBandedView<Element>>;

/// Folds each window of `input`, which is a `BasicTensor`, `BasicView` or `BasicBandedView` of a copyable type, and
/// assigns the results to the elements of `output`, whose shape is `pool2d_shape`. A strided input is read in place.
// Stands for: tensor_window.pool2d
template <class Input, class Operation, OutputOf<ElementOf<Input>> Output>
void pool2d(const Input& input, const PoolWindow& window, const Operation& operation, const ElementOf<Input>& pad,
            Output&& output, const Options& options = {}) {
  const ElementOf<Input> kept_pad = pad;  // It may be an element of the output.
  detail::for_each_pool_tile(detail::view_of(input), window, detail::view_of(output), options,
                             [&](detail::PoolTile& tile) { detail::fold_tile(tile, operation, kept_pad); });
}

/// `pool2d` into a new tensor.
template <class Input, class Operation>
BasicTensor<ElementOf<Input>> pool2d(const Input& input, const PoolWindow& window, const Operation& operation,
                                     const ElementOf<Input>& pad, const Options& options = {}) {
  BasicTensor<ElementOf<Input>> output(detail::generic_pool_shape(input.shape(), window), pad);
  pool2d(input, window, operation, pad, output, options);
  return output;
}

}  // namespace samebits
