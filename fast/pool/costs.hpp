#pragma once

#include <algorithm>
#include <bit>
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

// A task lists the places of all the planes in a lane, which this many rounds of its lanes repay.
inline constexpr Tunable kFewestRounds{"pool.fewest_rounds", 16, 1};
// Global pooling has steps of its own for each plane, which fewer cells do not repay.
inline constexpr Tunable kFewGlobalCells{"pool.few_global_cells", 8, 1};

// These bound each worker's scratch memory.
inline constexpr std::int64_t kLongestSpan = 65536;
inline constexpr std::int64_t kMostTableFloats = 1 << 19;

inline bool is_tiny(const Call& call, const Geometry& geometry) {
  const std::int64_t few = call.size(kFewTaps);
  return std::max(geometry.rows.kernel, geometry.columns.kernel) <= few &&
         geometry.planes * geometry.plane_windows() * geometry.rows.kernel * geometry.columns.kernel <= few;
}

// Up to this width, a row is too short to repay a loop of its own.
inline constexpr Tunable kNarrowColumns{"pool.narrow_columns", 12, 3};

// How many rows of a plane a lane can take at once, padding included: all of a small plane's, or else enough of a
// narrow one's that few are halo. It is 0 for other planes, and for too few.
inline std::int64_t rows_in_a_lane(const Call& call, const Geometry& geometry, std::int64_t lanes) {
  const std::int64_t rows = call.size(kSmallPlaneFloats) / (lanes * packed_extent(geometry.columns));
  const bool is_narrow = geometry.columns.extent <= call.size(kNarrowColumns) && rows >= 4 * geometry.rows.span();
  return geometry.planes >= lanes && (is_narrow || rows >= packed_extent(geometry.rows)) ? rows : 0;
}

// Tiles of at most `most_rows` whole rows, each with planes for every lane, the last one too. There is room in a lane
// for `fitting` whole planes.
inline Tiling small_planes_for(const Call& call, const Box& whole, std::int64_t most_rows, std::int64_t fitting,
                               const Split& split, std::int64_t lanes) {
  Tiling tiling{whole, {whole.planes, even_piece(whole.rows, most_rows), whole.columns}};
  std::int64_t& planes = tiling.each.planes;
  planes = index::ceil_div(planes, index::ceil_div(split.tasks, tiling.tasks()));
  const std::int64_t most = std::min({fitting / 2, lanes, planes / (lanes * call.size(kFewestRounds))});
  tiling.lane_planes = std::bit_floor<std::uint64_t>(std::max<std::int64_t>(most, 1));
  const std::int64_t round = lanes * tiling.lane_planes;
  planes = index::round_up(planes, round);
  while (whole.planes % planes != 0 && whole.planes % planes < round) planes += round;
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
