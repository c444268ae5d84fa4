#pragma once

#include "properties/support/equivalence.hpp"

namespace samebits::properties {

// The shapes and the window of one convolution.
struct Layer {
  std::int64_t images = 1;
  std::int64_t inputs = 1;  // Channels in a group.
  std::int64_t outputs = 1;
  Size2 plane = 1;
  Size2 kernel = 1;
  ConvWindow window = {};

  reference::Extents input_shape() const { return {images, window.groups * inputs, plane.height, plane.width}; }
  reference::Extents weight_shape() const { return {window.groups * outputs, inputs, kernel.height, kernel.width}; }
  reference::Extents bias_shape() const { return {window.groups * outputs}; }
  reference::Extents output_shape() const;
  std::string text() const;
};

// An admitted layer with any kind of window, and at most about this many products.
Layer draw_layer(std::int64_t products);

}  // namespace samebits::properties
