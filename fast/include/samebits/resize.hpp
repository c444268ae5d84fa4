#pragma once

#include <array>

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Resizing of the one, two or three axes that follow `[N, C]`. docs/orders.md gives the positions and the weights.
namespace samebits {

/// How an output cell is made from the input's.
enum class Interpolation {
  nearest,        ///< The cell in which it begins.
  nearest_exact,  ///< The cell that holds its middle.
  linear,         ///< The two around it, along each axis.
  cubic,          ///< The four around it, along each axis.
};

/// One factor for each resized axis, or one for all.
struct ScaleFactors {
  std::size_t count = 0;              ///< How many are given.
  std::array<double, 3> values = {};  ///< Each is finite and positive.
};

/// Exactly one of `size` and `scale_factor` is given.
struct ResizeSpec {
  Dims size = {};                               ///< The new extents, or one for all.
  ScaleFactors scale_factor = {};               ///< An extent becomes its product with this, rounded down.
  Interpolation mode = Interpolation::nearest;  ///< How cells are made.
  bool align_corners = false;  ///< Puts the middles of the first and last cells in place. Not for the nearest modes.
  bool antialias = false;      ///< Widens the filter where an axis shrinks. Not for the nearest modes.
};

/// The shape of the result. Throws Error if an extent of either side would be 0, or above 2^31 - 1.
SAMEBITS_API Shape interpolate_shape(const Shape& input, const ResizeSpec& spec);

/// Resizes along the last axis, then along the one before, and so on.
SAMEBITS_API void interpolate(const ConstView& input, const ResizeSpec& spec, const View& output,
                              const Options& options = {});
/// `interpolate` into a new tensor.
SAMEBITS_API Tensor interpolate(const ConstView& input, const ResizeSpec& spec, const Options& options = {});

}  // namespace samebits
