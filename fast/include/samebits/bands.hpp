#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "samebits/pool.hpp"

// Pooling of a tensor that is held as separate bands of rows. The bands are read where they lie, and the bits are
// those of the same tensor in one piece.
namespace samebits {

/// Consecutive rows of one image, for all of its channels.
template <class Element>
struct BasicBand {
  Element* data = nullptr;  ///< Row-major `[channels, rows, width]`.
  std::int64_t rows = 0;    ///< May be 0.
};

/// A tensor of shape `[N, C, H, W]` or `[C, H, W]` in bands that someone else owns. They are listed image by image,
/// from top to bottom, and none may run past the end of its image.
template <class Element>
class BasicBandedView {
 public:
  /// The list `bands` is not copied: it must outlive the view.
  BasicBandedView(std::span<const BasicBand<Element>> bands, const Shape& shape) noexcept
      : bands_(bands), shape_(shape) {}

  /// The bands.
  std::span<const BasicBand<Element>> bands() const noexcept { return bands_; }
  /// The extents of the whole tensor.
  const Shape& shape() const noexcept { return shape_; }

 private:
  std::span<const BasicBand<Element>> bands_;
  Shape shape_;
};

/// A band of a float32 input.
using ConstBand = BasicBand<const float>;
/// A band of a float32 output.
using Band = BasicBand<float>;
/// A float32 input in bands.
using ConstBandedView = BasicBandedView<const float>;
/// A float32 output in bands.
using BandedView = BasicBandedView<float>;

/// The rows of one output band for each input band, given the rows of those: the band with the input rows `[a, b)`
/// gets the output rows from `ceil(a / stride)` to `ceil(b / stride)`, or to the end if it ends its image. That may be
/// none. An output may be cut in any other way as well. Throws Error if the input has no rows.
SAMEBITS_API std::vector<std::int64_t> pool2d_band_rows(const Shape& input, std::span<const std::int64_t> band_rows,
                                                        const PoolWindow& window);

/// `max_pool2d` from bands into bands.
SAMEBITS_API void max_pool2d(const ConstBandedView& input, const MaxPoolSpec& spec, const BandedView& output,
                             const Options& options = {});

/// `max_pool2d` from bands into one piece.
SAMEBITS_API void max_pool2d(const ConstBandedView& input, const MaxPoolSpec& spec, const View& output,
                             const Options& options = {});

/// `max_pool2d` from bands into a new tensor.
SAMEBITS_API Tensor max_pool2d(const ConstBandedView& input, const MaxPoolSpec& spec, const Options& options = {});

/// `avg_pool2d` from bands into bands.
SAMEBITS_API void avg_pool2d(const ConstBandedView& input, const AvgPoolSpec& spec, const BandedView& output,
                             const Options& options = {});

/// `avg_pool2d` from bands into one piece.
SAMEBITS_API void avg_pool2d(const ConstBandedView& input, const AvgPoolSpec& spec, const View& output,
                             const Options& options = {});

/// `avg_pool2d` from bands into a new tensor.
SAMEBITS_API Tensor avg_pool2d(const ConstBandedView& input, const AvgPoolSpec& spec, const Options& options = {});

namespace detail {

/// A tensor of any element type, in one piece or in bands.
struct PoolOperand {
  /// A tensor in one piece.
  template <class Element>
  PoolOperand(const BasicView<Element>& view)
      : shape(view.shape()),
        strides(view.is_contiguous() ? Strides() : view.strides()),
        element_bytes(sizeof(Element)),
        data(view.data()) {}
  /// A tensor in bands.
  template <class Element>
  PoolOperand(const BasicBandedView<Element>& view) noexcept
      : shape(view.shape()),
        element_bytes(sizeof(Element)),
        data(view.bands().data()),
        band_count(view.bands().size()),
        band_at([](const void* bands, std::size_t index) {
          const BasicBand<Element>& band = static_cast<const BasicBand<Element>*>(bands)[index];
          return BasicBand<const void>{band.data, band.rows};
        }) {}

  const Shape& shape;          ///< The view's own.
  Strides strides;             ///< None for a contiguous tensor or one in bands.
  std::int64_t element_bytes;  ///< The size of an element.
  const void* data;            ///< The elements, or the list of bands.
  std::size_t band_count = 0;  ///< The length of that list.
  /// Reads that list; null for a tensor in one piece.
  BasicBand<const void> (*band_at)(const void* bands, std::size_t index) = nullptr;
};

}  // namespace detail
}  // namespace samebits
