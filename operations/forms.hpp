// The forms that several rows share.
#pragma once

#include "operations/call.hpp"
#include "samebits/bands.hpp"

namespace samebits::operations {

// Runs the row's `partial` on `part_images` images at a time, from the last, and merges the parts. It cuts the first
// axis of each input that has the first input's rank.
Prepared in_parts(const Call& call, std::int64_t part_images, const Options& options);
inline constexpr Form kInParts{"in_parts", in_parts};

// Copies `input` into bands of `rows` rows, and has `pool` write bands that `finish` gathers into `output`.
using BandedPooling = std::function<void(const ConstBandedView&, const BandedView&, const Options&)>;
Prepared in_bands(const ConstView& input, std::int64_t rows, const PoolWindow& window, const View& output,
                  const BandedPooling& pool);

// The form of an operation that has a packable input.
Prepared with_packed_weights(const Call& call, std::int64_t piece, const Options& options);
inline constexpr Form kPacked{"packed", with_packed_weights};

}  // namespace samebits::operations
