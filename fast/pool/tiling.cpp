#include "fast/pool/tiling.hpp"

#include "fast/runtime/call.hpp"

namespace samebits::fast::pool {
namespace {

// Enough that a worker which starts late leaves little undone.
constexpr std::int64_t kTasksPerWorker = 4;
// A call can be interrupted only between tasks. Waiting for memory can make one ten times as long as its estimate.
constexpr Tunable kTaskNanoseconds{"pool.task_nanoseconds", 1 << 24, 1 << 12};

}  // namespace

std::string describe(const Tiling& tiling) {
  const std::string tile = fields("tile", Dims{tiling.each.planes, tiling.each.rows, tiling.each.columns});
  return tiling.lane_planes == 1 ? tile : tile + ' ' + fields("lane_planes", tiling.lane_planes);
}

std::int64_t sweep_nanoseconds(const Geometry& geometry, double tap_nanoseconds) {
  const auto taps = [](const Axis& axis) {
    return static_cast<double>(axis.windows) * static_cast<double>(std::min(axis.kernel, axis.extent) + 1);
  };
  const double lines = std::min(taps(geometry.rows), static_cast<double>(geometry.rows.extent));
  const double plane = lines * taps(geometry.columns) + taps(geometry.rows) * geometry.columns.windows;
  return static_cast<std::int64_t>(std::min(plane * geometry.planes * tap_nanoseconds, 1e15));
}

Split split_for(const Call& call, std::int64_t nanoseconds) {
  const int workers = call.workers_for(nanoseconds);
  const std::int64_t longest = call.size(kTaskNanoseconds);
  const std::int64_t tasks = workers == 1 ? 1 : kTasksPerWorker * workers;
  return {workers, nanoseconds > tasks * longest ? index::ceil_div(nanoseconds, longest) : tasks};
}

Tiling tile_for(const Box& whole, const Split& split, std::int64_t most_columns, std::int64_t plane_multiple) {
  Tiling tiling{whole, {whole.planes, whole.rows, even_piece(whole.columns, most_columns)}};
  if (split.tasks == 1) return tiling;
  Box& each = tiling.each;
  // Planes are cut more finely, having no halo. Columns are cut only to give each worker something to do.
  each.planes = index::round_up(index::ceil_div(whole.planes, 4 * split.tasks), plane_multiple);
  each.rows = index::ceil_div(whole.rows, index::ceil_div(split.tasks, tiling.tasks()));
  each.columns = index::ceil_div(each.columns, index::ceil_div<std::int64_t>(split.workers, tiling.tasks()));
  return tiling;
}

}  // namespace samebits::fast::pool
