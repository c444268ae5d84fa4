#include "fast/conv/plan.hpp"

#include <algorithm>

#include "fast/conv/exchange.hpp"
#include "fast/conv/indirection.hpp"
#include "fast/conv/patches.hpp"
#include "fast/conv/pointwise.hpp"
#include "fast/conv/route.hpp"
#include "fast/conv/trim.hpp"
#include "fast/matmul/plan.hpp"
#include "fast/permute/contiguous.hpp"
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

// A panel of tiny planes is a few cache lines in each image. With few k, more images than this are slow to write.
constexpr std::int64_t kScatteredImages = 32;

// An image of so few entries has too few vectors to hide the time that an addition takes.
constexpr Tunable kJoinedEntries{"conv.joined_entries", 64, 16};

// Planning the shuffles of a plane takes as long as packing some tens of planes row by row (Zen 5).
constexpr Tunable kShuffledPlanes{"conv.shuffled_planes", 64, 1};

// The bounds on a worker's scratch. Only a kernel of thousands of taps passes them, in proportion to its size.
constexpr Tunable kPackedInputFloats{"conv.packed_input_floats", 128 << 10, 1 << 10};
constexpr Tunable kSumFloats{"conv.sum_floats", 128 << 10, 1 << 10};
constexpr std::int64_t kPanelFloats = 32 << 10;

// Below these sizes prefetching costs up to 25%; above them it gains 5 to 10%.
constexpr Tunable kCachedTensorFloats{"conv.cached_tensor_floats", 2 << 20, 64};
// With the channels last, a K block has one cache line of each cell, which the core does not foresee.
constexpr Tunable kCachedChannelsLastFloats{"conv.cached_channels_last_floats", 128 << 10, 64};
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
    plan.prefetches_tensors = geometry.images * image_floats >
                              call.size(plan.chain != nullptr ? kCachedChannelsLastFloats : kCachedTensorFloats);
  }

  Work cut(double cycles, int workers) {
    fit_caches();
    choose_bundle();
    while (cycles > kLongestTaskCycles * double(tasks()) && (plan_.panels.halve() || halve_cells())) continue;
    merge_groups(cycles, workers);
    if (workers > 1) feed(workers);
    plan_.joins_images = joins_images();
    lay_out_indirection(rows_, columns_, plan_);
    plan_.shuffles_input = shuffles_input();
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

  bool joins_images() const {
    const std::int64_t subplanes =
        rows_.subplanes_for(plan_.rows.cells.largest()) * columns_.subplanes_for(plan_.columns.cells.largest());
    return route_ == Route::direct && plan_.images.largest() > 1 &&
           channel_entries() <= subplanes * call_.size(kJoinedEntries);
  }

  // For rows that fill little of a vector and cannot be copied as one, and for those that would go float by float.
  bool shuffles_input() const {
    const AxisPlan& columns = plan_.columns;
    const std::int64_t planes = plan_.images.largest() * plan_.groups.largest() * weights().inputs;
    const bool has_short_rows = columns.entries <= kCacheLineFloats * 3 / 4 && plan_.rows.input_extent > 1 &&
                                (columns.entries != columns.input_extent || plan_.rows.input_step > 1);
    const bool has_scalar_rows = columns.input_step > 2 && columns.entries <= 2 * kCacheLineFloats;
    return route_ != Route::depthwise && !plan_.has_channels_last_input && (has_short_rows || has_scalar_rows) &&
           planes >= call_.size(kShuffledPlanes);
  }

  std::int64_t panel_sums_floats() const {
    if (route_ != Route::direct) return task_cells() * phases() * kPanelChannels;
    const std::int64_t entries = joins_images()
                                     ? channel_entries()
                                     : plan_.rows.cells.largest() * columns_.entries_for(plan_.columns.cells.largest());
    return plan_.images.largest() * phases() * weights().panel_width() * round_up(entries, kCacheLineFloats);
  }

  void choose_k_block() {
    const bool streams = task_cells() <= call_.size(kStreamingCells) && !weights().transposed;
    // The prefetcher runs between micro-kernels, so with a single one it overlaps nothing.
    plan_.prefetches_weights =
        weights().packed_floats() > call_.size(kCachedWeightFloats) && !streams && task_cells() > kLargestMr;
    const bool is_short = plan_.prefetches_tensors && plan_.panels.count <= kFewPanels && route_ == Route::packed &&
                          plan_.chain == nullptr;
    const std::int64_t depth = call_.size(streams ? kStreamingDepth : is_short ? kShortDepth : kDepth);
    const std::int64_t phase_taps = std::max<std::int64_t>(weights().taps / phases(), 1);
    const std::int64_t room = std::max<std::int64_t>(kPanelFloats / (weights().taps * weights().panel_width()), 1);
    const std::int64_t fitting = std::max<std::int64_t>(depth / phase_taps, 1);
    const std::int64_t k_blocks =
        std::max((weights().inputs + fitting / 2) / fitting, ceil_div(weights().inputs, room));
    plan_.k_block_channels = ceil_div(weights().inputs, k_blocks);
    // Then a K block takes whole cache lines of each cell.
    if (plan_.has_channels_last_input && 2 * plan_.k_block_channels >= kCacheLineFloats) {
      plan_.k_block_channels = std::min(round_up(plan_.k_block_channels, kCacheLineFloats), weights().inputs);
    }
  }

  // Images first, then rows, which keeps a task's inputs and outputs in long stretches.
  bool halve_cells() {
    if (plan_.images.halve()) return true;
    if (plan_.rows.cells.largest() * 32 > plan_.columns.cells.largest() && plan_.rows.cells.halve()) return true;
    return plan_.columns.cells.halve() || plan_.rows.cells.halve();
  }

  void fit_caches() {
    const std::int64_t cells = call_.size(route_ == Route::direct ? kDirectTaskCells : kTaskCells);
    const std::int64_t sum_floats = call_.size(kSumFloats);
    plan_.columns.cells.limit(cells / std::min<std::int64_t>(plan_.rows.cells.count, 4));
    plan_.rows.cells.limit(cells / plan_.columns.cells.largest());
    plan_.images.limit(cells / plane_cells());
    if (plan_.panels.count > kFewPanels && plane_cells() < kCacheLineFloats) {
      plan_.images.limit(std::max(kScatteredImages, weights().inputs * weights().taps / plane_cells()));
    }
    choose_k_block();
    const auto sums_fit = [&] { return panel_sums_floats() <= sum_floats / 2; };
    const std::int64_t entries = call_.size(kPackedInputFloats) / (plan_.k_block_channels * plan_.entry_floats);
    while (!(sums_fit() && plan_.images.largest() * channel_entries() <= entries) && halve_cells()) continue;
    while (!sums_fit() && (plan_.rows.phases.halve() || plan_.columns.phases.halve())) continue;
    if (!one_k_block()) plan_.panels.limit(sum_floats / panel_sums_floats());
  }

  void choose_bundle() {
    if (route_ != Route::packed || !plan_.shares_broadcasts) return;
    const std::int64_t most = std::min(
        {plan_.panels.largest(), weights().outputs / kPanelChannels, call_.size(kSumFloats) / panel_sums_floats()});
    plan_.bundle = most >= 4 ? 4 : most >= 2 ? 2 : 1;
  }

  // Groups that are quickly done share a task's set-up.
  void merge_groups(double cycles, int workers) {
    const auto by_time = static_cast<std::int64_t>(kShortestTaskCycles * double(tasks()) / cycles);
    plan_.groups.limit(workers == 1 ? by_time : std::min(by_time, tasks() / (workers * kTasksPerWorker)));
  }

  // A task packs its input once for all its panels, and packs or fetches a panel once for all its cells. So each
  // further cut goes where it adds the smaller share of time, and is made only if that is small or a worker lacks work.
  void feed(int workers) {
    while (tasks() < workers * kTasksPerWorker) {
      const double copied = route_ == Route::depthwise ? 0 : double(channel_entries()) / double(plane_cells());
      const double copy_share = 0.3 * copied / double(weights().taps * plan_.panels.largest());
      const double fetch_share = (weights().packed ? 3.0 : 8.0) / double(task_cells());
      const bool by_panels = plan_.panels.largest() >= 2 * plan_.bundle && copy_share < fetch_share;
      if (tasks() % workers == 0 && (by_panels ? copy_share : fetch_share) > kLargestCutCost) return;
      if (!(by_panels ? plan_.panels.halve() : halve_cells() || plan_.panels.halve())) return;
    }
  }

  std::int64_t lay_out_scratch() {
    const auto room = [](std::int64_t floats) { return round_up(floats + kCacheLineFloats, kCacheLineFloats); };
    const std::int64_t depth = std::ssize(plan_.indirection);
    plan_.panel_at = room(std::ssize(plan_.rows.origins) * std::ssize(plan_.columns.origins) * plan_.subplane_floats);
    plan_.panel_floats = weights().packed ? weights().packed_address(0, 1, 0) : room(depth * weights().panel_width());
    plan_.cell_offsets_at = plan_.panel_at + (weights().packed ? 0 : plan_.bundle * plan_.panel_floats);
    plan_.sums_at = plan_.cell_offsets_at + room(route_ == Route::direct ? 0 : 2 * task_cells());
    // A short row of outputs is transposed as a whole vector of cells.
    plan_.panel_sums_floats = room(panel_sums_floats() + kCacheLineFloats * kPanelChannels);
    return plan_.sums_at + plan_.panel_sums_floats * (one_k_block() ? plan_.bundle : plan_.panels.largest());
  }

  const Call& call_;
  Route route_;
  AxisTaps rows_;
  AxisTaps columns_;
  ConvPlan& plan_;
};

void run_route(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers,
               const RouteChoice& choice) {
  const auto [route, cycles] = choice;
  const int workers = workers_for(call, cycles);
  ConvPlan plan;
  static_cast<Buffers&>(plan) = buffers;
  plan.weights = weights;
  plan.fused = call.fused();
  plan.shares_broadcasts = call.shares_broadcasts();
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

}  // namespace

void run_as_gemm(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers) {
  run_route(call, geometry, weights, buffers, choose_route(call, geometry, weights));
}

void run_channels_last(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights,
                       const Buffers& buffers) {
  const ConvAxis &rows = geometry.rows, &columns = geometry.columns;
  if (buffers.has_channels_last_input && geometry.groups == 1 && rows.picks_cells() && columns.picks_cells()) {
    const std::int64_t channels = weights.inputs;
    const Contiguous picked(call, ConstView(buffers.input, {geometry.images, rows.output, columns.output, channels},
                                            {geometry.input_plane() * channels, rows.stride * columns.input * channels,
                                             columns.stride * channels, 1}));
    return matmul::run(call, ConstView(picked.data(), {geometry.images * geometry.output_plane(), channels}),
                       matmul::Right::of(weights), buffers.bias, buffers.output, buffers.chain);
  }
  run_route(call, geometry, weights, buffers, {Route::packed, choose_route(call, geometry, weights).cycles});
}

void run(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers) {
  if (geometry.is_linear() && (!weights.transposed || weights.taps == 1)) {
    const ConstView rows(buffers.input, {geometry.images, weights.inputs * weights.taps});
    return matmul::run(call, rows, matmul::Right::of(weights), buffers.bias, buffers.output);
  }
  const ConvGeometry layer = geometry.as_one_row();
  if (try_pointwise(call, layer, weights, buffers) || try_by_patches(call, layer, weights, buffers)) return;
  const RouteChoice choice = choose_route(call, layer, weights);
  if (try_trimmed(call, layer, weights, buffers, choice.cycles)) return;
  if (try_exchanged(call, layer, weights, buffers, choice.cycles)) return;
  run_route(call, layer, weights, buffers, choice);
}

}  // namespace samebits::fast::conv

namespace samebits::fast {

std::string text_of(const WeightMatrix& weights) {
  const char* layout = weights.packed ? "packed" : weights.transposed ? "transposed" : "plain";
  return layout + to_string({weights.groups, weights.outputs, weights.inputs, weights.taps});
}

std::string describe(const ConvPlan& plan) {
  return fields("weights", plan.weights, "images", plan.images, "groups", plan.groups, "panels", plan.panels, "rows",
                plan.rows.cells, "row_phases", plan.rows.phases, "columns", plan.columns.cells, "column_phases",
                plan.columns.phases, "k_block_channels", plan.k_block_channels, "bundle", plan.bundle, "subplanes",
                plan.rows.origins.size() * plan.columns.origins.size(), "joins_images", plan.joins_images,
                "shuffles_input", plan.shuffles_input, "border_regions", plan.regions.size(), "prefetches_tensors",
                plan.prefetches_tensors, "prefetches_weights", plan.prefetches_weights, "channels_last",
                plan.chain != nullptr, "fused", plan.fused == Fused::yes);
}

std::string describe(const ExchangePlan& plan) {
  return fields("planes", plan.planes, "plane", Dims{plan.plane.height, plan.plane.width}, "reverses", plan.reverses);
}

std::string describe(const CellsPlan& plan) {
  return fields("lines", plan.lines, "line_cells", plan.line.target, "shuffles", plan.shuffles.steps.size(), "scales",
                plan.weights != nullptr);
}

std::string describe(const PackWeightsPlan& plan) { return fields("weights", plan.weights); }

}  // namespace samebits::fast
