#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "fast/pool/geometry.hpp"
#include "samebits/bands.hpp"

// Finds the rows of a tensor, whether it is in one piece or in bands. Every kernel reads and writes through this, so
// bands need no kernel of their own and are never gathered.
namespace samebits::fast::pool {

// A band that is not empty.
struct PlacedBand {
  char* data;
  Range rows;  // Within its image.
};

struct Layout {
  char* data = nullptr;       // Of a tensor in one piece.
  std::int64_t channels = 0;  // The planes that share a band: all of them, for a tensor in one piece.
  std::int64_t height = 0;
  std::int64_t row_bytes = 0;
  std::vector<PlacedBand> bands;
  std::vector<std::size_t> first_band;  // Of each image, and then the number of bands.

  bool is_banded() const { return !bands.empty(); }
  std::int64_t mean_band_rows() const {
    return is_banded() ? index::ceil_div(height * (std::ssize(first_band) - 1), std::ssize(bands)) : height;
  }
};

struct Layouts {
  Layout input;
  Layout output;
};

// Checks both operands' shapes and bands, and that no output memory is input or other output memory too. The input's
// layout knows nothing of strides: the caller must follow those, or replace the layout.
Layouts checked_layouts(const detail::PoolOperand& input, const detail::PoolOperand& output, const Geometry& geometry);

// A strided view whose planes lie in contiguous groups, as in a slice of channels or a broadcast batch, is a tensor in
// bands, with an image of one band for each group. Nothing if the groups are not of whole planes and `least_floats`.
std::optional<Layout> layout_as_bands(const ConstView& view, std::int64_t least_floats);

// The rows of one plane. It remembers the band of the last row, since the next is seldom in another.
template <class Element>
class PlaneRows {
 public:
  PlaneRows(const Layout& layout, std::int64_t plane) : layout_(&layout), channel_(plane) {
    if (layout.is_banded()) {
      enter_image(plane);
    } else {
      here_ = {layout.data, {0, layout.height}};
    }
  }

  void move_to(std::int64_t plane) {
    channel_ = plane - first_plane_;
    if (channel_ < 0 || channel_ >= layout_->channels) [[unlikely]] {
      enter_image(plane);
    }
  }

  // `row` lies in the plane.
  // Stands for: tensor_window.band_execute
  Element* operator[](std::int64_t row) {
    if (row < here_.rows.begin || row >= here_.rows.end) [[unlikely]] {
      seek(row);
    }
    return reinterpret_cast<Element*>(here_.data +
                                      index::band_row_offset(here_.rows, layout_->row_bytes, channel_, row));
  }

  // The rows of the band that holds the last row asked for. They lie next to each other.
  Range band() const { return here_.rows; }
  Range band_of(std::int64_t row) {
    (*this)[row];
    return band();
  }
  // Whether that band's memory holds a row before those of this plane.
  bool has_memory_before() const { return channel_ > 0; }
  // The planes that share its bands, from this one on.
  std::int64_t planes_left() const { return layout_->channels - channel_; }

 private:
  void enter_image(std::int64_t plane) {
    const std::int64_t image = plane / layout_->channels;
    first_plane_ = image * layout_->channels;
    channel_ = plane - first_plane_;
    band_ = image_begin_ = layout_->bands.data() + layout_->first_band[image];
    image_end_ = layout_->bands.data() + layout_->first_band[image + 1];
    here_ = *band_;
  }

  void seek(std::int64_t row) {
    band_ += row < here_.rows.begin ? -1 : 1;
    if (row < band_->rows.begin || row >= band_->rows.end) {
      band_ = std::partition_point(image_begin_, image_end_, [&](const PlacedBand& b) { return b.rows.end <= row; });
    }
    here_ = *band_;
  }

  const Layout* layout_;
  std::int64_t first_plane_ = 0;  // Of the image.
  std::int64_t channel_;
  PlacedBand here_;
  const PlacedBand* band_ = nullptr;
  const PlacedBand* image_begin_ = nullptr;
  const PlacedBand* image_end_ = nullptr;
};

}  // namespace samebits::fast::pool
