#include "fast/conv/plan.hpp"

#include <algorithm>

#include "fast/conv/indirection.hpp"
#include "fast/conv/route.hpp"
#include "fast/runtime/call.hpp"
#include "fast/simd/cache.hpp"

namespace samebits::fast::conv {
namespace {

using index::ceil_div;
using index::round_up;

// The measurements are of one Zen 4 core.

// The depth of a K block. Its panel and packed input then stay in the first-level cache: 288 costs 10% on 64 channels
// of 56x56.
constexpr Tunable kDepth{"conv.depth", 128, 2};
// For large tensors and few panels, where the next K block's input must fit as well: 11% on 256 to 64 channels, 1x1.
constexpr Tunable kShortDepth{"conv.short_depth", 64, 4};
constexpr std::int64_t kFewPanels = 4;
// So few cells use a weight so seldom that it is best read in long stretches, with no prefetching: 15% on one 7x7
// image.
constexpr Tunable kStreamingCells{"conv.streaming_cells", 64, 2};
constexpr Tunable kStreamingDepth{"conv.streaming_depth", 1024, 16};

// Cells in a task, which shares the set-up and the packing among them. An eighth as many cost 5 to 20%.
constexpr Tunable kTaskCells{"conv.task_cells", 1024, 32};
constexpr Tunable kDirectTaskCells{"conv.direct_task_cells", 4096, 64};

// The bounds on a worker's scratch. Only a kernel of thousands of taps passes them, in proportion to its size.
constexpr Tunable kPackedInputFloats{"conv.packed_input_floats", 128 << 10, 1 << 10};
constexpr Tunable kSumFloats{"conv.sum_floats", 128 << 10, 1 << 10};
constexpr std::int64_t kPanelFloats = 32 << 10;

// Below these sizes prefetching costs up to 25%; above them it gains 5 to 10%.
constexpr Tunable kCachedTensorFloats{"conv.cached_tensor_floats", 2 << 20, 64};
constexpr Tunable kCachedWeightFloats{"conv.cached_weight_floats", 128 << 10, 16};
constexpr std::int64_t kLargestMr = 12;

// Border regions save 1 to 12%, so a call must be some twenty times as long as it takes to list their k: this many
// cycles for each k of a K block, and for 150 more.
constexpr Tunable kBorderCyclesPerK{"conv.border_cycles_per_k", 200, 1};
constexpr std::int64_t kBorderSetUpK = 150;

// So that a worker that is late or slow holds up the others for little time.
constexpr std::int64_t kTasksPerWorker = 4;
constexpr double kLargestCutCost = 0.02;  // As a share of the time.
// A task takes about a thousand cycles to set up, and a call can be interrupted only between tasks.
constexpr double kShortestTaskCycles = 100'000;
constexpr double kLongestTaskCycles = 300'000'000;

void limit(Cut& cut, std::int64_t largest) { cut.pieces = ceil_div(cut.count, std::max<std::int64_t>(largest, 1)); }

bool halve(Cut& cut) {
  if (cut.largest() == 1) return false;
  cut.pieces = std::min(cut.count, 2 * cut.pieces);
  return true;
}

// At 3.3 GHz. Four lanes are half as fast as eight, and sixteen little faster.
int workers_for(const Call& call, double cycles) {
  const std::int64_t lanes = std::min<std::int64_t>(call.lanes(kernels::conv_packed), 8);
  return call.workers_for(static_cast<std::int64_t>(std::min(cycles * 2.4 / double(lanes), 1e15)));
}

// Cuts a convolution into tasks that fit the caches and feed the workers.
class Planner {
 public:
  Planner(const Call& call, const ConvGeometry& geometry, Route route, ConvPlan& plan)
      : call_(call),
        route_(route),
        rows_(geometry.rows, plan.weights.transposed, route == Route::depthwise),
        columns_(geometry.columns, plan.weights.transposed, route == Route::depthwise),
        plan_(plan) {
    plan.rows = rows_.uncut();
    plan.columns = columns_.uncut();
    plan.images.count = geometry.images;
    plan.groups = {plan.weights.groups, plan.weights.groups};
    plan.panels.count = plan.weights.panels();
    plan.entry_floats = route == Route::depthwise ? kPanelChannels : 1;
    const std::int64_t image_floats =
        geometry.input_channels() * geometry.input_plane() + geometry.output_channels() * geometry.output_plane();
    plan.prefetches_tensors = geometry.images * image_floats > call.size(kCachedTensorFloats);
  }

  Work cut(double cycles, int workers) {
    fit_caches();
    while (cycles > kLongestTaskCycles * double(tasks()) && (halve(plan_.panels) || halve_cells())) continue;
    merge_groups(cycles, workers);
    if (workers > 1) feed(workers);
    lay_out_indirection(rows_, columns_, plan_);
    const std::int64_t border_cycles = call_.size(kBorderCyclesPerK) * (kBorderSetUpK + std::ssize(plan_.indirection));
    if (route_ == Route::packed && cycles > double(border_cycles)) lay_out_border_regions(rows_, columns_, plan_);
    return {tasks(), workers, lay_out_scratch()};
  }

 private:
  const WeightMatrix& weights() const { return plan_.weights; }
  std::int64_t phases() const { return plan_.rows.phases.largest() * plan_.columns.phases.largest(); }
  std::int64_t plane_cells() const { return plan_.rows.cells.largest() * plan_.columns.cells.largest(); }
  std::int64_t task_cells() const { return plan_.images.largest() * plane_cells(); }
  bool one_k_block() const { return plan_.k_block_channels == weights().inputs; }

  std::int64_t tasks() const {
    return plan_.images.pieces * plan_.groups.pieces * plan_.panels.pieces * plan_.rows.cells.pieces *
           plan_.rows.phases.pieces * plan_.columns.cells.pieces * plan_.columns.phases.pieces;
  }

  std::int64_t channel_entries() const {
    return rows_.entries_for(plan_.rows.cells.largest()) * columns_.entries_for(plan_.columns.cells.largest());
  }

  std::int64_t panel_sums_floats() const {
    if (route_ != Route::direct) return task_cells() * phases() * kPanelChannels;
    const std::int64_t entries = plan_.rows.cells.largest() * columns_.entries_for(plan_.columns.cells.largest());
    return plan_.images.largest() * phases() * weights().panel_width() * round_up(entries, kCacheLineFloats);
  }

  void choose_k_block() {
    const bool streams = task_cells() <= call_.size(kStreamingCells) && !weights().transposed;
    // The prefetcher runs between micro-kernels, so with a single one it overlaps nothing.
    plan_.prefetches_weights =
        weights().packed_floats() > call_.size(kCachedWeightFloats) && !streams && task_cells() > kLargestMr;
    const bool is_short = plan_.prefetches_tensors && plan_.panels.count <= kFewPanels && route_ == Route::packed;
    const std::int64_t depth = call_.size(streams ? kStreamingDepth : is_short ? kShortDepth : kDepth);
    const std::int64_t phase_taps = std::max<std::int64_t>(weights().taps / phases(), 1);
    const std::int64_t room = std::max<std::int64_t>(kPanelFloats / (weights().taps * weights().panel_width()), 1);
    const std::int64_t fitting = std::max<std::int64_t>(depth / phase_taps, 1);
    const std::int64_t k_blocks =
        std::max((weights().inputs + fitting / 2) / fitting, ceil_div(weights().inputs, room));
    plan_.k_block_channels = ceil_div(weights().inputs, k_blocks);
  }

  // Images first, then rows, which keeps a task's inputs and outputs in long stretches.
  bool halve_cells() {
    if (halve(plan_.images)) return true;
    if (plan_.rows.cells.largest() * 32 > plan_.columns.cells.largest() && halve(plan_.rows.cells)) return true;
    return halve(plan_.columns.cells) || halve(plan_.rows.cells);
  }

  void fit_caches() {
    const std::int64_t cells = call_.size(route_ == Route::direct ? kDirectTaskCells : kTaskCells);
    const std::int64_t sum_floats = call_.size(kSumFloats);
    limit(plan_.columns.cells, cells / std::min<std::int64_t>(plan_.rows.cells.count, 4));
    limit(plan_.rows.cells, cells / plan_.columns.cells.largest());
    limit(plan_.images, cells / plane_cells());
    choose_k_block();
    const auto sums_fit = [&] { return panel_sums_floats() <= sum_floats / 2; };
    const std::int64_t entries = call_.size(kPackedInputFloats) / (plan_.k_block_channels * plan_.entry_floats);
    while (!(sums_fit() && plan_.images.largest() * channel_entries() <= entries) && halve_cells()) continue;
    while (!sums_fit() && (halve(plan_.rows.phases) || halve(plan_.columns.phases))) continue;
    if (!one_k_block()) limit(plan_.panels, sum_floats / panel_sums_floats());
  }

  // Groups that are quickly done share a task's set-up.
  void merge_groups(double cycles, int workers) {
    const auto by_time = static_cast<std::int64_t>(kShortestTaskCycles * double(tasks()) / cycles);
    limit(plan_.groups, workers == 1 ? by_time : std::min(by_time, tasks() / (workers * kTasksPerWorker)));
  }

  // A task packs its input once for all its panels, and packs or fetches a panel once for all its cells. So each
  // further cut goes where it adds the smaller share of time, and is made only if that is small or a worker lacks work.
  void feed(int workers) {
    while (tasks() < workers * kTasksPerWorker) {
      const double copied = route_ == Route::depthwise ? 0 : double(channel_entries()) / double(plane_cells());
      const double copy_share = 0.3 * copied / double(weights().taps * plan_.panels.largest());
      const double fetch_share = (weights().packed ? 3.0 : 8.0) / double(task_cells());
      const bool by_panels = plan_.panels.largest() > 1 && copy_share < fetch_share;
      if (tasks() % workers == 0 && (by_panels ? copy_share : fetch_share) > kLargestCutCost) return;
      if (!(by_panels ? halve(plan_.panels) : halve_cells() || halve(plan_.panels))) return;
    }
  }

  std::int64_t lay_out_scratch() {
    const auto room = [](std::int64_t floats) { return round_up(floats + kCacheLineFloats, kCacheLineFloats); };
    const std::int64_t depth = std::ssize(plan_.indirection);
    plan_.panel_at = room(std::ssize(plan_.rows.origins) * std::ssize(plan_.columns.origins) * plan_.subplane_floats);
    plan_.cell_offsets_at = plan_.panel_at + room(weights().packed ? 0 : depth * weights().panel_width());
    plan_.sums_at = plan_.cell_offsets_at + room(route_ == Route::direct ? 0 : 2 * task_cells());
    // A short row of outputs is transposed as a whole vector of cells.
    const std::int64_t sums = room(panel_sums_floats() + kCacheLineFloats * kPanelChannels);
    plan_.panel_sums_floats = one_k_block() ? 0 : sums;
    return plan_.sums_at + (one_k_block() ? sums : sums * plan_.panels.largest());
  }

  const Call& call_;
  Route route_;
  AxisTaps rows_;
  AxisTaps columns_;
  ConvPlan& plan_;
};

void run_few_rows(const Call& call, std::int64_t rows, const WeightMatrix& weights, const Buffers& buffers,
                  int workers) {
  FewRowsPlan plan{buffers, weights, rows, {weights.outputs / kPanelChannels}};
  // Transposed, a task's sums stay in the first-level cache, and its stretches of weights should be long.
  limit(plan.panels, weights.transposed ? std::min(256 / rows, ceil_div<std::int64_t>(plan.panels.count, workers))
                                        : plan.panels.count / (workers * kTasksPerWorker));
  const std::int64_t sums = weights.transposed ? rows * (plan.panels.largest() + 1) * kPanelChannels : 0;
  call.run(kernels::conv_few_rows, plan, Work{plan.panels.pieces, workers, sums});
}

}  // namespace

void run(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers) {
  const auto [route, cycles] = choose_route(geometry, weights);
  const int workers = workers_for(call, cycles);
  if (route == Route::few_rows) return run_few_rows(call, geometry.images, weights, buffers, workers);
  ConvPlan plan;
  static_cast<Buffers&>(plan) = buffers;
  plan.weights = weights;
  if (route == Route::depthwise) {
    // Packing leaves depthwise weights as they were.
    plan.weights = {
        .data = weights.data, .transposed = weights.transposed, .outputs = weights.groups, .taps = weights.taps};
  }
  const Work work = Planner(call, geometry, route, plan).cut(cycles, workers);
  call.run(route == Route::packed   ? kernels::conv_packed
           : route == Route::direct ? kernels::conv_direct
                                    : kernels::conv_depthwise,
           plan, work);
}

}  // namespace samebits::fast::conv

namespace samebits::fast {

namespace conv {

std::string text_of(const Cut& cut) { return fast::text_of(cut.count) + "/" + fast::text_of(cut.pieces); }

std::string text_of(const WeightMatrix& weights) {
  const char* layout = weights.packed ? "packed" : weights.transposed ? "transposed" : "plain";
  return layout + to_string({weights.groups, weights.outputs, weights.inputs, weights.taps});
}

}  // namespace conv

std::string describe(const ConvPlan& plan) {
  return fields("weights", plan.weights, "images", plan.images, "groups", plan.groups, "panels", plan.panels, "rows",
                plan.rows.cells, "row_phases", plan.rows.phases, "columns", plan.columns.cells, "column_phases",
                plan.columns.phases, "k_block_channels", plan.k_block_channels, "subplanes",
                plan.rows.origins.size() * plan.columns.origins.size(), "border_regions", plan.regions.size(),
                "prefetches_tensors", plan.prefetches_tensors, "prefetches_weights", plan.prefetches_weights);
}

std::string describe(const FewRowsPlan& plan) {
  return fields("weights", plan.weights, "rows", plan.rows, "panels", plan.panels);
}

std::string describe(const PackWeightsPlan& plan) { return fields("weights", plan.weights); }

}  // namespace samebits::fast
