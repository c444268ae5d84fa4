// The results of running the five documents themselves. The header of document-runs.json says how they were made: by a
// transcription of Bend's checker and interpreter, and not by the official Bend.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "properties/support/property.hpp"
#include "reference/ops/tensor.hpp"
#include "reference/ops/window.hpp"

namespace samebits::properties {

struct Recorded {
  using Bands = std::vector<std::pair<std::int64_t, std::int64_t>>;  // Each one's first row, across images, and rows.

  // The result must have the expected shape and bits. A computed NaN is recorded as 0x7fc00000, whatever it was.
  void require_result(const reference::Extents& shape, std::span<const float> values) const;
  // The cells of one of `bands`, as [channels, rows, width].
  std::vector<float> band_cells(std::size_t band) const;
  reference::Window window() const {
    return {{kernel, stride, 1, padding, padding}, {kernel, stride, 1, padding, padding}};
  }

  bool computes = true;  // If not, it only moves values, and a NaN's bits count.
  reference::Tensor input, weight, bias, dy, expected;
  reference::Extents axes, size, sources;
  std::int64_t kernel = 1, stride = 1, padding = 0, outputs = 0, group = 0;
  bool adds = false;  // A pooling's fold: the sum from +0.0, or else the maximum from -inf.
  Bands bands, expected_bands;
  std::string rejected;  // What rejects it, if anything does.
  bool valid = false, direct = false, packed = false;
};

// Calls `check` for each run of this operation, and fails unless there are `count`.
void for_each_run(const std::string& operation, int count, const std::function<void(const Recorded&)>& check);

}  // namespace samebits::properties
