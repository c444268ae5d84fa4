#include "fast/conv/plan.hpp"

#include <algorithm>

#include "fast/conv/taps.hpp"

namespace samebits::fast {
namespace {

using index::ceil_div;
using index::round_up;

constexpr std::int64_t kChunkTerms = 288;
constexpr std::int64_t kTaskCells = 512;
constexpr std::int64_t kDirectTaskCells = 4096;
constexpr std::int64_t kSheetFloats = 64 << 10;
constexpr std::int64_t kSumFloats = 128 << 10;
constexpr std::int64_t kTasksPerWorker = 4;

class Planner {
 public:
  Planner(const ConvGeometry& geometry, const Filters& filters, ConvJob& job)
      : rows_(geometry.rows, filters.transposed), columns_(geometry.columns, filters.transposed), job_(job) {
    job.filters = filters;
    job.rows = rows_.uncut();
    job.columns = columns_.uncut();
    job.images.count = geometry.images;
    job.groups = {filters.groups, filters.groups};
    job.panels.count = filters.panels();
    packed_ = geometry.packed_admitted && cell_cycles(true) <= cell_cycles(false);
  }

  const Kernel<ConvJob>& kernel() const { return packed_ ? kernels::conv_packed : kernels::conv_direct; }

  Work plan(const Call& call) {
    const double cycles = cell_cycles(packed_) * double(job_.images.count * job_.groups.count) *
                          double(job_.rows.cells.count * job_.columns.cells.count);
    const int workers = call.workers_for(std::int64_t(std::min(cycles * 2.5 / double(call.lanes()), 1e15)));
    choose_chunk();
    fit_caches();
    merge_groups(cycles, workers);
    if (workers > 1) feed(workers);
    lay_out_terms(rows_, columns_, job_);
    return {tasks(), workers, lay_out_scratch()};
  }

 private:
  const Filters& filters() const { return job_.filters; }
  std::int64_t phases() const { return job_.rows.phases.largest() * job_.columns.phases.largest(); }
  std::int64_t plane_cells() const { return job_.rows.cells.largest() * job_.columns.cells.largest(); }
  std::int64_t task_cells() const { return job_.images.largest() * plane_cells(); }
  std::int64_t tasks() const {
    return job_.images.pieces * job_.groups.pieces * job_.panels.pieces * job_.rows.cells.pieces *
           job_.rows.phases.pieces * job_.columns.cells.pieces * job_.columns.phases.pieces;
  }
  std::int64_t channel_entries() const {
    return rows_.entries_for(job_.rows.cells.largest()) * columns_.entries_for(job_.columns.cells.largest());
  }
  bool one_chunk() const { return job_.chunk_channels == filters().sources; }

  // About how long the AVX2 kernel of a route takes for one cell of one group.
  double cell_cycles(bool packed) const {
    const auto terms = double(filters().sources * filters().taps);
    const auto targets = double(filters().targets);
    if (packed) {
      const double last_half_panel =
          filters().targets % kPanelChannels == 0 || filters().targets % kPanelChannels > 8 ? 0 : 0.15;
      return (double(ceil_div<std::int64_t>(filters().targets, 8)) / 2 + last_half_panel) *
             (terms + 6.0 * double(phases()));
    }
    const std::int64_t columns = job_.columns.cells.count;
    const std::int64_t cells = job_.rows.cells.count * columns;
    const std::int64_t halo = std::min(columns_.entries_for(columns + 1) - columns_.entries_for(columns), columns);
    const double waste = double(round_up<std::int64_t>(cells + job_.rows.cells.count * halo, 8) + 8) / double(cells);
    return waste * targets / 16 * (1.2 * terms + 6.0 * double(phases()));
  }

  void choose_chunk() {
    const std::int64_t phase_taps = std::max<std::int64_t>(filters().taps / phases(), 1);
    const std::int64_t most = std::min(kChunkTerms / phase_taps, 8 * kChunkTerms / filters().taps);
    job_.chunk_channels = ceil_div(filters().sources, ceil_div(filters().sources, std::max<std::int64_t>(most, 1)));
  }

  static void limit(Cut& cut, std::int64_t largest) {
    cut.pieces = ceil_div(cut.count, std::max<std::int64_t>(largest, 1));
  }
  static bool halve(Cut& cut) {
    if (cut.largest() == 1) return false;
    cut.pieces = std::min(cut.count, 2 * cut.pieces);
    return true;
  }

  // Images first, then rows, which keeps a task's sources and targets in long runs.
  bool halve_cells() {
    if (halve(job_.images)) return true;
    if (job_.rows.cells.largest() * 32 > job_.columns.cells.largest() && halve(job_.rows.cells)) return true;
    return halve(job_.columns.cells) || halve(job_.rows.cells);
  }

  void fit_caches() {
    const std::int64_t cells = packed_ ? kTaskCells : kDirectTaskCells;
    limit(job_.columns.cells, cells / std::min<std::int64_t>(job_.rows.cells.count, 4));
    limit(job_.rows.cells, cells / job_.columns.cells.largest());
    limit(job_.images, cells / plane_cells());
    const auto too_large = [&] {
      return job_.images.largest() * channel_entries() > 2 * kSheetFloats / job_.chunk_channels ||
             panel_sums_floats() > kSumFloats / 2;
    };
    while (too_large() && halve_cells()) {
    }
    while (panel_sums_floats() > kSumFloats / 2 && (halve(job_.rows.phases) || halve(job_.columns.phases))) {
    }
    if (!one_chunk()) limit(job_.panels, kSumFloats / panel_sums_floats());
  }

  std::int64_t panel_sums_floats() const {
    if (packed_) return task_cells() * phases() * kPanelChannels;
    const std::int64_t columns = columns_.entries_for(job_.columns.cells.largest());
    return job_.images.largest() * phases() * filters().panel_width() *
           round_up<std::int64_t>(job_.rows.cells.largest() * columns, 8);
  }

  // Groups that are quickly done share a task's set-up.
  void merge_groups(double cycles, int workers) {
    const double task_cycles = cycles / double(tasks());
    const auto by_time = std::int64_t(100'000 / task_cycles);
    limit(job_.groups, workers == 1 ? by_time : std::min(by_time, tasks() / (workers * kTasksPerWorker)));
  }

  // A task copies its sources once for all its panels, and packs or fetches a panel once for all its cells. So each
  // further cut goes where it adds least.
  void feed(int workers) {
    while (tasks() < workers * kTasksPerWorker) {
      const double copy_share =
          0.3 * double(channel_entries()) / double(plane_cells() * filters().taps * job_.panels.largest());
      const double fetch_share = (filters().packed ? 3.0 : 8.0) / double(task_cells());
      const bool by_panels = job_.panels.largest() > 1 && copy_share < fetch_share;
      if (tasks() % workers == 0 && (by_panels ? copy_share : fetch_share) > 0.02) return;
      if (!(by_panels ? halve(job_.panels) : halve_cells() || halve(job_.panels))) return;
    }
  }

  std::int64_t lay_out_scratch() {
    const auto room = [](std::int64_t floats) { return round_up(floats + kSlackFloats, kSlackFloats); };
    job_.panel_at = room(std::ssize(job_.rows.origins) * std::ssize(job_.columns.origins) * job_.sheet_floats);
    job_.places_at =
        job_.panel_at + room(filters().packed ? 0 : std::ssize(job_.term_offset_bytes) * filters().panel_width());
    job_.sums_at = job_.places_at + room(packed_ ? 2 * task_cells() : 0);
    const std::int64_t sums = room(panel_sums_floats() + 8 * kPanelChannels);
    job_.panel_sums_floats = one_chunk() ? 0 : sums;
    return job_.sums_at + (one_chunk() ? sums : sums * job_.panels.largest());
  }

  AxisTaps rows_;
  AxisTaps columns_;
  ConvJob& job_;
  bool packed_;
};

}  // namespace

ConvPlan plan_conv(const Call& call, const ConvGeometry& geometry, const Filters& filters) {
  ConvPlan plan;
  Planner planner(geometry, filters, plan.job);
  plan.kernel = &planner.kernel();
  plan.work = planner.plan(call);
  return plan;
}

}  // namespace samebits::fast
