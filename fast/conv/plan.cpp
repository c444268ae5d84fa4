#include "fast/conv/plan.hpp"

#include <algorithm>

#include "fast/conv/route.hpp"
#include "fast/conv/taps.hpp"

namespace samebits::fast {
namespace {

using index::ceil_div;
using index::round_up;

// The measurements are of one Zen 4 core.

// Terms in a chunk. Its weights and sources then stay in the first-level cache: 288 costs 10% on 64 channels of 56x56.
constexpr std::int64_t kChunkTerms = 128;
// For large tensors and few panels, where the next chunk's sources must fit as well: 11% on 256 to 64 channels, 1x1.
constexpr std::int64_t kShortChunkTerms = 64;
constexpr std::int64_t kFewPanels = 4;
// So few cells use a weight so seldom that it is best read in long runs, with no lookahead: 15% on one 7x7 image.
constexpr std::int64_t kStreamingCells = 64;
constexpr std::int64_t kStreamingChunkTerms = 1024;

// Cells in a task, which shares the set-up and the packing among them. An eighth as many cost 5 to 20%.
constexpr std::int64_t kPackedTaskCells = 1024;
constexpr std::int64_t kDirectTaskCells = 4096;
constexpr std::int64_t kDepthwiseTaskCells = 1024;

// The bounds on a worker's scratch. Only a kernel of thousands of taps passes them, in proportion to its size.
constexpr std::int64_t kSheetFloats = 128 << 10;
constexpr std::int64_t kSumFloats = 128 << 10;
constexpr std::int64_t kChunkWeightFloats = 32 << 10;

// Below these sizes the lookahead costs up to 25%; above them it gains 5 to 10%.
constexpr std::int64_t kCachedTensorFloats = 2 << 20;
constexpr std::int64_t kCachedWeightFloats = 128 << 10;
constexpr std::int64_t kWidestTileCells = 12;

// Zones save 1 to 12%, so a job must be some twenty times as long as it takes to list their terms.
constexpr double kZonedCycles = 30'000;
constexpr double kZonedCyclesPerTerm = 200;

// So that a worker that is late or slow holds up the others for little time.
constexpr std::int64_t kTasksPerWorker = 4;
constexpr double kLargestCutCost = 0.02;  // As a share of the time.
// A task takes about a thousand cycles to set up.
constexpr double kShortestTaskCycles = 100'000;

void limit(Cut& cut, std::int64_t largest) { cut.pieces = ceil_div(cut.count, std::max<std::int64_t>(largest, 1)); }

bool halve(Cut& cut) {
  if (cut.largest() == 1) return false;
  cut.pieces = std::min(cut.count, 2 * cut.pieces);
  return true;
}

// At 3.3 GHz, and half as fast with half the lanes.
int workers_for(const Call& call, double cycles) {
  return call.workers_for(static_cast<std::int64_t>(std::min(cycles * 2.4 / double(call.lanes()), 1e15)));
}

// Cuts a job into tasks that fit the caches and feed the workers.
class Planner {
 public:
  Planner(const ConvGeometry& geometry, Route route, ConvJob& job)
      : route_(route),
        rows_(geometry.rows, job.filters.transposed, route == Route::depthwise),
        columns_(geometry.columns, job.filters.transposed, route == Route::depthwise),
        job_(job) {
    job.rows = rows_.uncut();
    job.columns = columns_.uncut();
    job.images.count = geometry.images;
    job.groups = {job.filters.groups, job.filters.groups};
    job.panels.count = job.filters.panels();
    job.entry_floats = route == Route::depthwise ? kPanelChannels : 1;
    const std::int64_t image_floats =
        geometry.input_channels() * geometry.input_plane() + geometry.output_channels() * geometry.output_plane();
    job.fetches_tensors = geometry.images * image_floats > kCachedTensorFloats;
  }

  Work plan(double cycles, int workers) {
    fit_caches();
    merge_groups(cycles, workers);
    if (workers > 1) feed(workers);
    lay_out_terms(rows_, columns_, job_);
    const double zoned_cycles = kZonedCycles + kZonedCyclesPerTerm * double(job_.term_offset_bytes.size());
    if (route_ == Route::packed && cycles > zoned_cycles) lay_out_zones(rows_, columns_, job_);
    return {tasks(), workers, lay_out_scratch()};
  }

 private:
  const Filters& filters() const { return job_.filters; }
  std::int64_t phases() const { return job_.rows.phases.largest() * job_.columns.phases.largest(); }
  std::int64_t plane_cells() const { return job_.rows.cells.largest() * job_.columns.cells.largest(); }
  std::int64_t task_cells() const { return job_.images.largest() * plane_cells(); }
  bool one_chunk() const { return job_.chunk_channels == filters().sources; }

  std::int64_t tasks() const {
    return job_.images.pieces * job_.groups.pieces * job_.panels.pieces * job_.rows.cells.pieces *
           job_.rows.phases.pieces * job_.columns.cells.pieces * job_.columns.phases.pieces;
  }

  std::int64_t channel_entries() const {
    return rows_.entries_for(job_.rows.cells.largest()) * columns_.entries_for(job_.columns.cells.largest());
  }

  std::int64_t panel_sums_floats() const {
    if (route_ != Route::direct) return task_cells() * phases() * kPanelChannels;
    const std::int64_t run = job_.rows.cells.largest() * columns_.entries_for(job_.columns.cells.largest());
    return job_.images.largest() * phases() * filters().panel_width() * round_up(run, kSlackFloats);
  }

  void choose_chunk() {
    const bool streams = task_cells() <= kStreamingCells && !filters().transposed;
    // The lookahead asks between tiles, so with a single tile it overlaps nothing.
    job_.fetches_weights = filters().floats() > kCachedWeightFloats && !streams && task_cells() > kWidestTileCells;
    const bool short_chunks = job_.fetches_tensors && job_.panels.count <= kFewPanels && route_ == Route::packed;
    const std::int64_t terms = streams ? kStreamingChunkTerms : short_chunks ? kShortChunkTerms : kChunkTerms;
    const std::int64_t phase_taps = std::max<std::int64_t>(filters().taps / phases(), 1);
    const std::int64_t room =
        std::max<std::int64_t>(kChunkWeightFloats / (filters().taps * filters().panel_width()), 1);
    const std::int64_t fitting = std::max<std::int64_t>(terms / phase_taps, 1);
    const std::int64_t chunks =
        std::max((filters().sources + fitting / 2) / fitting, ceil_div(filters().sources, room));
    job_.chunk_channels = ceil_div(filters().sources, chunks);
  }

  // Images first, then rows, which keeps a task's sources and targets in long runs.
  bool halve_cells() {
    if (halve(job_.images)) return true;
    if (job_.rows.cells.largest() * 32 > job_.columns.cells.largest() && halve(job_.rows.cells)) return true;
    return halve(job_.columns.cells) || halve(job_.rows.cells);
  }

  void fit_caches() {
    const std::int64_t cells = route_ == Route::packed   ? kPackedTaskCells
                               : route_ == Route::direct ? kDirectTaskCells
                                                         : kDepthwiseTaskCells;
    limit(job_.columns.cells, cells / std::min<std::int64_t>(job_.rows.cells.count, 4));
    limit(job_.rows.cells, cells / job_.columns.cells.largest());
    limit(job_.images, cells / plane_cells());
    choose_chunk();
    const auto sums_fit = [&] { return panel_sums_floats() <= kSumFloats / 2; };
    const std::int64_t entries = kSheetFloats / (job_.chunk_channels * job_.entry_floats);
    while (!(sums_fit() && job_.images.largest() * channel_entries() <= entries) && halve_cells()) continue;
    while (!sums_fit() && (halve(job_.rows.phases) || halve(job_.columns.phases))) continue;
    if (!one_chunk()) limit(job_.panels, kSumFloats / panel_sums_floats());
  }

  // Groups that are quickly done share a task's set-up.
  void merge_groups(double cycles, int workers) {
    const auto by_time = static_cast<std::int64_t>(kShortestTaskCycles * double(tasks()) / cycles);
    limit(job_.groups, workers == 1 ? by_time : std::min(by_time, tasks() / (workers * kTasksPerWorker)));
  }

  // A task copies its sources once for all its panels, and packs or fetches a panel once for all its cells. So each
  // further cut goes where it adds the smaller share of time, and is made only if that is small or a worker lacks work.
  void feed(int workers) {
    while (tasks() < workers * kTasksPerWorker) {
      const double copied = route_ == Route::depthwise ? 0 : double(channel_entries()) / double(plane_cells());
      const double copy_share = 0.3 * copied / double(filters().taps * job_.panels.largest());
      const double fetch_share = (filters().packed ? 3.0 : 8.0) / double(task_cells());
      const bool by_panels = job_.panels.largest() > 1 && copy_share < fetch_share;
      if (tasks() % workers == 0 && (by_panels ? copy_share : fetch_share) > kLargestCutCost) return;
      if (!(by_panels ? halve(job_.panels) : halve_cells() || halve(job_.panels))) return;
    }
  }

  std::int64_t lay_out_scratch() {
    const auto room = [](std::int64_t floats) { return round_up(floats + kSlackFloats, kSlackFloats); };
    const std::int64_t terms = std::ssize(job_.term_offset_bytes);
    job_.panel_at = room(std::ssize(job_.rows.origins) * std::ssize(job_.columns.origins) * job_.sheet_floats);
    job_.places_at = job_.panel_at + room(filters().packed ? 0 : terms * filters().panel_width());
    job_.sums_at = job_.places_at + room(route_ == Route::direct ? 0 : 2 * task_cells());
    // A short run of targets is transposed as a whole vector of cells.
    const std::int64_t sums = room(panel_sums_floats() + 8 * kPanelChannels);
    job_.panel_sums_floats = one_chunk() ? 0 : sums;
    return job_.sums_at + (one_chunk() ? sums : sums * job_.panels.largest());
  }

  Route route_;
  AxisTaps rows_;
  AxisTaps columns_;
  ConvJob& job_;
};

void run_few_rows(const Call& call, std::int64_t rows, const Filters& filters, const ConvBuffers& buffers,
                  int workers) {
  FewRowsJob job{buffers.source,
                 filters.data,
                 buffers.bias,
                 buffers.target,
                 rows,
                 filters.sources,
                 filters.targets,
                 filters.transposed,
                 {filters.targets / kPanelChannels}};
  // Transposed, a task's sums stay in the first-level cache, and its runs of weights should be long.
  limit(job.panels, filters.transposed ? std::min(256 / rows, ceil_div<std::int64_t>(job.panels.count, workers))
                                       : job.panels.count / (workers * kTasksPerWorker));
  const std::int64_t sums = filters.transposed ? rows * (job.panels.largest() + 1) * kPanelChannels : 0;
  call.run(kernels::conv_few_rows, job, Work{job.panels.pieces, workers, sums});
}

}  // namespace

void run_conv(const Call& call, const ConvGeometry& geometry, const Filters& filters, const ConvBuffers& buffers) {
  if (geometry.images == 0) return;
  const auto [route, cycles] = choose_route(geometry, filters);
  const int workers = workers_for(call, cycles);
  if (route == Route::few_rows) return run_few_rows(call, geometry.images, filters, buffers, workers);
  ConvJob job;
  job.source = buffers.source;
  job.bias = buffers.bias;
  job.target = buffers.target;
  job.filters = filters;
  if (route == Route::depthwise) {
    // Packing leaves depthwise weights as they were.
    job.filters = {
        .data = filters.data, .transposed = filters.transposed, .targets = filters.groups, .taps = filters.taps};
  }
  const Work work = Planner(geometry, route, job).plan(cycles, workers);
  call.run(route == Route::packed   ? kernels::conv_packed
           : route == Route::direct ? kernels::conv_direct
                                    : kernels::conv_depthwise,
           job, work);
}

}  // namespace samebits::fast
