#pragma once

#include <algorithm>
#include <cstdint>

#include "fast/pool/geometry.hpp"
#include "fast/pool/workspace.hpp"
#include "fast/runtime/call.hpp"

// What the planners of pooling and of its gradients both know of the kernels' costs, on one thread of a Zen 4.
namespace samebits::fast::pool {

inline constexpr double kVectorTapNanoseconds = 0.04;
inline constexpr double kScalarTapNanoseconds = 1.5;
// Small planes are transposed into the lanes first, which takes as long as a small window's taps (Ice Lake).
inline constexpr std::int64_t kPackedCellsPerNanosecond = 6;

// Setting a vector kernel up takes about 150 ns, which is as long as this many taps take in scalars.
inline constexpr Tunable kFewTaps{"pool.few_taps", 64, 1};
// A ring of lines, or a tile's shares. From 4096 to 65536 made no difference to 7 x 7 windows on 2048 columns.
inline constexpr Tunable kRingFloats{"pool.ring_floats", 16384, 64};

// A packed plane of vectors stays in the first-level cache, beside the input.
inline constexpr Tunable kSmallPlaneFloats{"pool.small_plane_floats", 5120, 40};

// These bound each worker's scratch memory.
inline constexpr std::int64_t kLongestSpan = 65536;
inline constexpr std::int64_t kMostTableFloats = 1 << 19;

inline bool is_tiny(const Call& call, const Geometry& geometry) {
  const std::int64_t few = call.size(kFewTaps);
  return std::max(geometry.rows.kernel, geometry.columns.kernel) <= few &&
         geometry.planes * geometry.plane_windows() * geometry.rows.kernel * geometry.columns.kernel <= few;
}

// Whether a lane can take a whole plane.
inline bool has_small_planes(const Call& call, const Geometry& geometry, std::int64_t lanes) {
  return geometry.planes >= lanes &&
         packed_extent(geometry.rows) <= call.size(kSmallPlaneFloats) / (lanes * packed_extent(geometry.columns));
}

// Tiles of whole planes, at least `lanes` of them in each, the last one too.
inline Tiling whole_planes_for(const Box& whole, const Split& split, std::int64_t lanes) {
  Tiling tiling{whole, whole};
  std::int64_t& planes = tiling.each.planes;
  if (split.tasks > 1) planes = index::round_up(index::ceil_div(planes, split.tasks), lanes);
  while (whole.planes % planes != 0 && whole.planes % planes < lanes) planes += lanes;
  return tiling;
}

// Whether a kernel may visit all of the cells and taps that the windows span. If they are nearly all padding or gaps,
// it is quicker to seek out the others.
inline bool is_compact(const Geometry& geometry) {
  const auto along = [](const Axis& axis) {
    return axis.extent > 0 && axis.span() <= kLongestSpan && axis.kernel <= 4 * axis.extent + 16 &&
           axis.stride <= kLongestSpan && (axis.stride <= 32 * axis.kernel || axis.windows == 1);
  };
  return along(geometry.rows) && along(geometry.columns);
}

}  // namespace samebits::fast::pool
