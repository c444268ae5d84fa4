#include "fast/pool/plan.hpp"

#include <bit>
#include <cmath>

namespace samebits::fast::pool {

void run_pool(const Call& call, PoolJob job) {
  const Geometry& geometry = job.geometry;
  if (geometry.planes == 0) return;
  const int workers = call.workers_for(sweep_nanoseconds(geometry, 1));
  job.tiling = tile_for({geometry.planes, geometry.rows.windows, geometry.columns.windows}, workers, kMaxElements);
  call.parallel_for({job.tiling.tasks(), workers},
                    [&](std::int64_t task, float*) { pool_one_by_one(job, job.tiling.tile(task)); });
}

void run_max_grad(const Call& call, MaxPoolGradJob job, std::int64_t planes) {
  for (std::int64_t at = 0; at < planes * job.plane_windows; ++at) {
    if (job.indices[at] < -1 || job.indices[at] >= job.plane_cells) {
      refuse(ErrorCode::invalid_argument, "indices holds ", job.indices[at], " at position ", at,
             "; an index must be from -1 to ", job.plane_cells - 1);
    }
  }
  if (job.plane_cells == 0) return;
  call.parallel_for({planes, call.workers_for(planes * job.plane_windows)}, [&](std::int64_t plane, float*) {
    float* const dx = job.dx + plane * job.plane_cells;
    std::fill_n(dx, job.plane_cells, 0.0F);
    for (std::int64_t at = plane * job.plane_windows; at < (plane + 1) * job.plane_windows; ++at) {
      if (job.indices[at] < 0) continue;
      const float sum = dx[job.indices[at]] + job.dy[at];
      dx[job.indices[at]] = std::isnan(sum) ? std::bit_cast<float>(0x7fc00000U) : sum;
    }
  });
}

void run_avg_grad(const Call& call, AvgPoolGradJob job) {
  if (job.geometry.plane_cells() == 0) return;
  call.parallel_for({job.geometry.planes, call.workers_for(sweep_nanoseconds(job.geometry, 1))},
                    [&](std::int64_t plane, float*) {
                      spread_one_by_one(job, {plane, plane + 1});
                    });
}

}  // namespace samebits::fast::pool
