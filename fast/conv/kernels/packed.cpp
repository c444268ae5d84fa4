// The two routes in which a lane is an output channel. k_blocks.hpp says why their order is the reference's.
//
// On the packed route, cells at the border leave out their products with the padding when the K block's weights are
// finite. Such a product is a zero, and could change only the sign of a zero sum, which comes out as +0.0 in either
// order. A cell that has added every product is the witness: had a weight been infinite or NaN, its sum would be too.
// Packed weights that are known to be finite need none.

#include <algorithm>

#include "fast/blocks/planes.hpp"
#include "fast/conv/kernels/cell_sums.hpp"
#include "fast/conv/kernels/k_blocks.hpp"

SAMEBITS_TARGET_BEGIN

namespace {

bool are_finite(const float* sums, const KBlock& block) {
  for (std::int64_t panel = 0; panel < block.panels; ++panel, sums += block.sums_pitch) {
    for (std::int64_t i = 0; i < block.channels; i += kLanes) {
      if (!all(is_finite(load(sums + i)))) return false;
    }
  }
  return true;
}

class PackedRoute : public CellSums {
 public:
  PackedRoute(const ConvPlan& plan, const Task& task, float* scratch) : CellSums(plan, task, scratch) {
    if (plan.regions.empty()) {
      count_ = list_cells(task.rows.cells, task.columns.cells, cells_) - cells_;
    } else {
      list_cells_by_region();
    }
  }

  std::int64_t products_per_k(std::int64_t channels) const {
    return count_ * index::round_up<std::int64_t>(channels, channels <= kNarrowPanel ? kNarrowPanel : kLanes);
  }

  void multiply(const KBlock& block, std::int64_t row_phase, std::int64_t column_phase, float* sums) const {
    sums += sums_address(0, row_phase, column_phase);
    if (regions_ == 0 || !regions_pay(plan_.share_formed, block.channels))
      return multiply_cells(block, cells_, count_, sums);
    multiply_by_region(block, sums);
  }

 private:
  static constexpr std::int64_t kNarrowPanel = std::min(kLanes, 8);
  static constexpr int kMostRegions = (kMostSegments + 1) * (kMostSegments + 1);

  static Range overlap(Range a, Range b) {
    const std::int64_t begin = std::max(a.begin, b.begin);
    return {begin, std::max(begin, std::min(a.end, b.end))};
  }

  // Calls `body(rows, columns, cells, region)` for each rectangle of one row segment and one column segment. One that
  // is too small for a region of its own joins that of its rows.
  template <class Body>
  SAMEBITS_INLINE void for_each_rectangle(const Body& body) const {
    for (const Segment& row : plan_.rows.segments) {
      const Range rows = overlap(row.cells, task_.rows.cells);
      for (const Segment& column : plan_.columns.segments) {
        const Range columns = overlap(column.cells, task_.columns.cells);
        const std::int64_t cells = task_.images.size() * rows.size() * columns.size();
        const std::int64_t region = plan_.region_of(row.kind, cells < kFewestRegionCells ? 0 : column.kind);
        if (cells > 0) body(rows, columns, cells, region);
      }
    }
  }

  // A region that is still too small joins region 0, which has every k.
  void list_cells_by_region() {
    regions_ = plan_.regions_per_phase();
    std::int64_t found[kMostRegions] = {};
    for_each_rectangle([&](Range, Range, std::int64_t cells, std::int64_t region) { found[region] += cells; });
    const auto settled = [&](std::int64_t region) { return found[region] < kFewestRegionCells ? 0 : region; };
    std::fill_n(region_cells_, regions_, 0);
    for (std::int64_t region = 0; region < regions_; ++region) region_cells_[settled(region)] += found[region];
    CellOffsets* next[kMostRegions];
    for (std::int64_t region = 0; region < regions_; count_ += region_cells_[region++]) next[region] = cells_ + count_;
    for_each_rectangle([&](Range rows, Range columns, std::int64_t, std::int64_t region) {
      next[settled(region)] = list_cells(rows, columns, next[settled(region)]);
    });
  }

  void multiply_by_region(KBlock block, float* sums) const {
    const bool is_known = plan_.weights.are_finite;
    const std::int64_t witnesses = std::max(region_cells_[0], is_known ? 0 : std::min(count_, kFewestRegionCells));
    if (witnesses > 0) multiply_cells(block, cells_, witnesses, sums);
    if (witnesses == count_) return;
    if (!is_known && !are_finite(sums + cells_->sums, block)) {
      return multiply_cells(block, cells_ + witnesses, count_ - witnesses, sums);
    }
    const std::int64_t inputs = block.depth / plan_.phases[block.phase].taps;
    const BorderRegion* const regions = &plan_.regions[block.phase * regions_];
    for (std::int64_t region = 1, end = region_cells_[0]; region < regions_; ++region) {
      const std::int64_t begin = std::max(end, witnesses);
      end += region_cells_[region];
      if (end <= begin) continue;
      block.border_steps = plan_.border_steps.data() + regions[region].first_step;
      block.depth = inputs * regions[region].taps;
      multiply_border(block, cells_ + begin, end - begin, sums);
    }
  }

  std::int64_t count_ = 0;
  std::int64_t regions_ = 0;
  std::int64_t region_cells_[kMostRegions];
};

// A depthwise convolution, planned as one group whose outputs each read the input channel of their own number. An entry
// of its one subplane holds a panel's channels side by side.
class DepthwiseRoute : public CellSums {
 public:
  DepthwiseRoute(const ConvPlan& plan, const Task& task, float* scratch)
      : CellSums(plan, task, scratch),
        rows_(plan.rows, task.rows.cells, plan.rows.origins[0]),
        columns_(plan.columns, task.columns.cells, plan.columns.origins[0]),
        count_(list_cells(task.rows.cells, task.columns.cells, cells_) - cells_) {}

  std::int64_t products_per_k() const { return count_ * kPanelChannels; }

  void pack_input(Range channels, float* packed) const {
    if (reads_only_padding()) return;
    const std::int64_t width = plan_.columns.input_extent;
    const std::int64_t plane = plan_.rows.input_extent * width;
    const std::int64_t image_floats = plan_.weights.outputs * plane;
    const std::int64_t pitch = plan_.columns.entries * kPanelChannels;
    const std::int64_t rows = rows_.entries.size();
    const std::int64_t columns = columns_.entries.size();
    packed += rows_.entries.begin * pitch + columns_.entries.begin * kPanelChannels;
    for (std::int64_t lane = 0; lane < kPanelChannels; lane += kLanes) {
      const LanePlanes planes(LaneRows::of(StridedRows{first_input(channels), plane}, lane, channels.size()),
                              plan_.input + plan_.images.count * image_floats);
      for (std::int64_t image = 0; image < task_.images.size(); ++image) {
        pack_cells(planes, image * image_floats, {rows, columns, width, 1, pitch, kPanelChannels},
                   packed + image * plan_.image_floats + lane);
      }
    }
  }

  // What `pack_input` reads.
  TaskPrefetcher::Lines input_lines(Range channels) const {
    if (reads_only_padding()) return {};
    const std::int64_t plane = plan_.rows.input_extent * plan_.columns.input_extent;
    return {first_input(channels),
            {columns_.entries.size(),
             {rows_.entries.size(), plan_.columns.input_extent},
             {channels.size(), plane},
             {task_.images.size(), plan_.weights.outputs * plane}}};
  }

  void multiply(const KBlock& block, std::int64_t row_phase, std::int64_t column_phase, float* sums) const {
    multiply_depthwise(block, cells_, count_, sums + sums_address(0, row_phase, column_phase));
  }

 private:
  bool reads_only_padding() const { return rows_.entries.size() == 0 || columns_.entries.size() == 0; }

  const float* first_input(Range channels) const {
    return plan_.input + index::plane_address(task_.images.begin * plan_.weights.outputs + channels.begin,
                                              rows_.first_input, columns_.first_input, plan_.rows.input_extent,
                                              plan_.columns.input_extent);
  }

  InsidePart rows_;
  InsidePart columns_;
  std::int64_t count_;
};

}  // namespace

void conv_packed(const ConvPlan& plan, std::int64_t task, float* scratch) {
  run_task<PackedRoute>(plan, task, scratch);
}

void conv_depthwise(const ConvPlan& plan, std::int64_t number, float* scratch) {
  const Task task(plan, number);
  if (!begin_task(plan, task, scratch)) return;
  const DepthwiseRoute route(plan, task, scratch);
  TaskPrefetcher prefetcher;
  for (std::int64_t panel = task.panels.begin; panel < task.panels.end; ++panel) {
    const PanelBlock block{0, panel, {0, 1}};
    route.pack_input(plan.weights.panel_channels(panel), scratch);
    if (plan.prefetches_tensors) {
      if (panel + 1 < task.panels.end) prefetcher.inputs = route.input_lines(plan.weights.panel_channels(panel + 1));
      prefetcher.aim_at_outputs(plan, task, block);
      prefetcher.spread(route.products_per_k() * plan.weights.taps, 1);
    }
    multiply_panel(plan, task, route, block, prefetcher, scratch);
  }
}

SAMEBITS_TARGET_END
