#include "fast/conv/indirection.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "fast/simd/cache.hpp"

namespace samebits::fast::conv {
namespace {

using Taps = std::span<const AxisTaps::Tap>;

template <class Body>
void for_each_phase(Taps taps, const Body& body) {
  while (!taps.empty()) {
    std::size_t count = 1;
    while (count < taps.size() && taps[count].phase == taps[0].phase) ++count;
    body(taps.first(count));
    taps = taps.subspan(count);
  }
}

// A pitch of an even number of cache lines would crowd a walk along it into a few cache sets.
std::int64_t uncrowded(std::int64_t floats) {
  return floats % (2 * kCacheLineFloats) == 0 ? floats + kCacheLineFloats : floats;
}

void add_phase(Taps rows, Taps columns, std::int64_t kernel_columns, ConvPlan& plan) {
  const std::int64_t earlier = plan.phases.empty() ? 0 : plan.phases.back().earlier_taps + plan.phases.back().taps;
  const std::int64_t taps = std::ssize(rows) * std::ssize(columns);
  plan.phases.push_back({rows[0].phase, columns[0].phase, earlier, taps});
  std::int64_t tap = 0;
  for (const AxisTaps::Tap& row : rows) {
    for (const AxisTaps::Tap& column : columns) {
      const std::int64_t subplane = row.subplane * std::ssize(plan.columns.origins) + column.subplane;
      const std::int64_t offset =
          subplane * plan.subplane_floats + (row.shift * plan.columns.entries + column.shift) * plan.entry_floats;
      const auto k_of = [&](std::int64_t channel) {
        return index::k_of(channel, tap, plan.k_block_channels, taps, earlier);
      };
      for (std::int64_t channel = 0; channel < plan.k_block_channels; ++channel) {
        plan.indirection[k_of(channel)] = (offset + channel * plan.channel_floats) * std::int64_t{sizeof(float)};
      }
      if (plan.weights.transposed) plan.tap_orders[row.index * kernel_columns + column.index] = {k_of(0), taps};
      ++tap;
    }
  }
}

// The taps of a phase are in the order of addition, so those that a segment has inside the input are neighbours.
Range taps_inside(Taps phase, const Segment& segment) {
  const auto before = [&](std::int64_t turn) {
    return std::ranges::count_if(phase, [&](const AxisTaps::Tap& tap) { return tap.turn < turn; });
  };
  return {before(segment.taps.begin), before(segment.taps.end)};
}

BorderRegion list_region(const Phase& phase, Range rows, Range columns, std::int64_t phase_columns, ConvPlan& plan) {
  const BorderRegion region{std::ssize(plan.border_steps), rows.size() * columns.size()};
  const std::int64_t* const indirection = plan.indirection.data() + phase.earlier_taps * plan.k_block_channels;
  for (std::int64_t channel = 0; channel < plan.k_block_channels; ++channel) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      for (std::int64_t column = columns.begin; column < columns.end; ++column) {
        const std::int64_t k = channel * phase.taps + row * phase_columns + column;
        plan.border_steps.push_back({static_cast<std::uint32_t>(indirection[k]),
                                     static_cast<std::uint32_t>(k * kPanelChannels * sizeof(float))});
      }
    }
  }
  return region;
}

void add_regions(const Phase& phase, Taps rows, Taps columns, BorderRegion* regions, ConvPlan& plan) {
  const std::int64_t width = std::ssize(columns);
  for (const Segment& row : plan.rows.segments) {
    const Range inside = taps_inside(rows, row);
    if (row.kind != 0) regions[plan.region_of(row.kind, 0)] = list_region(phase, inside, {0, width}, width, plan);
    for (const Segment& column : plan.columns.segments) {
      const std::int64_t cells = plan.images.largest() * row.cells.size() * column.cells.size();
      if (column.kind == 0 || cells < kFewestRegionCells) continue;
      regions[plan.region_of(row.kind, column.kind)] =
          list_region(phase, inside, taps_inside(columns, column), width, plan);
    }
  }
}

}  // namespace

AxisTaps::AxisTaps(const ConvAxis& axis, bool transposed, bool gapless)
    : axis_(axis),
      transposed_(transposed),
      gapless_(gapless),
      entry_step_(gapless ? 1 : input_step()),
      period_(std::min(axis.kernel, entry_step_ / std::gcd(entry_step_, axis.dilation))),
      halo_(index::subplane_shift(offset(tap_in_turn((axis.kernel - 1) / period_ * period_)), offset(tap_in_turn(0)),
                                  entry_step_)) {}

std::int64_t AxisTaps::reach(std::int64_t tap) const {
  return index::forward_offset(tap, axis_.dilation, axis_.pad_before);
}

std::int64_t AxisTaps::offset(std::int64_t tap) const {
  return transposed_ ? index::gradient_offset(reach(tap), axis_.stride) : reach(tap);
}

AxisPlan AxisTaps::uncut() const {
  AxisPlan plan;
  plan.input_extent = transposed_ ? axis_.output : axis_.input;
  plan.output_extent = transposed_ ? axis_.input : axis_.output;
  plan.input_step = input_step();
  plan.entry_step = entry_step_;
  plan.cell_entries = gapless_ ? input_step() : 1;
  plan.output_step = transposed_ ? axis_.stride : 1;
  plan.cells.count = index::ceil_div(plan.output_extent, plan.output_step);
  plan.phases.count = std::min(plan.output_extent, plan.output_step);
  return plan;
}

std::int64_t AxisTaps::shared_entries(std::int64_t cells) const {
  return period_ * ((cells - 1) * (gapless_ ? input_step() : 1) + 1 + halo_);
}

// Taps that lie far apart get a subplane each, so that the gaps between them take no room.
bool AxisTaps::shares_subplanes(std::int64_t cells) const {
  return gapless_ || shared_entries(cells) <= axis_.kernel * cells;
}

std::int64_t AxisTaps::subplanes_for(std::int64_t cells) const {
  return shares_subplanes(cells) ? period_ : axis_.kernel;
}

std::int64_t AxisTaps::entries_for(std::int64_t cells) const {
  return shares_subplanes(cells) ? shared_entries(cells) : axis_.kernel * cells;
}

std::vector<Segment> AxisTaps::segments(const AxisPlan& plan) const {
  std::vector<Segment> segments;
  for (std::int64_t cell = 0; cell < plan.cells.count; cell = segments.back().cells.end) {
    if (std::ssize(segments) == kMostSegments) return {{{0, plan.cells.count}, {0, axis_.kernel}, 0}};
    Segment segment{{cell, plan.cells.count}, {0, 0}, 0};
    for (std::int64_t turn = 0; turn < axis_.kernel; ++turn) {
      const Range inside =
          index::entries_inside(plan.cells.count, input_step(), offset(tap_in_turn(turn)), plan.input_extent);
      if (cell >= inside.end) continue;
      segment.cells.end = std::min(segment.cells.end, cell < inside.begin ? inside.begin : inside.end);
      if (cell >= inside.begin) segment.taps = {segment.taps.size() == 0 ? turn : segment.taps.begin, turn + 1};
    }
    if (segment.taps.size() < axis_.kernel) segment.kind = std::ssize(segments) + 1;
    segments.push_back(segment);
  }
  return segments;
}

std::vector<AxisTaps::Tap> AxisTaps::lay_out(AxisPlan& plan) const {
  const std::int64_t cells = plan.cells.largest();
  const std::int64_t subplanes = subplanes_for(cells);
  plan.halo = shares_subplanes(cells) ? halo_ : 0;
  plan.entries = plan.entries_for(cells);
  plan.origins.resize(subplanes);
  std::vector<Tap> taps(axis_.kernel);
  for (std::int64_t turn = 0; turn < axis_.kernel; ++turn) {
    const std::int64_t tap = tap_in_turn(turn);
    const std::int64_t subplane = turn % subplanes;
    if (turn < subplanes) plan.origins[subplane] = offset(tap);
    taps[turn] = {tap, turn, transposed_ ? index::gradient_phase(reach(tap), axis_.stride) : 0, subplane,
                  index::subplane_shift(offset(tap), plan.origins[subplane], entry_step_)};
  }
  if (plan.output_step > 1) {
    std::sort(taps.begin(), taps.end(),
              [](const Tap& a, const Tap& b) { return a.phase != b.phase ? a.phase < b.phase : a.index > b.index; });
  }
  return taps;
}

double share_inside(const std::vector<Segment>& segments, std::int64_t kernel) {
  double products = 0;
  for (const Segment& segment : segments) products += double(segment.cells.size()) * double(segment.taps.size());
  return products / (double(segments.back().cells.end) * double(kernel));
}

void lay_out_indirection(const AxisTaps& rows, const AxisTaps& columns, ConvPlan& plan) {
  const std::vector<AxisTaps::Tap> row_taps = rows.lay_out(plan.rows);
  const std::vector<AxisTaps::Tap> column_taps = columns.lay_out(plan.columns);
  const std::int64_t plane_floats = plan.rows.entries * plan.columns.entries * plan.entry_floats;
  if (plan.joins_images) {
    plan.image_floats = plane_floats;
    plan.channel_floats = uncrowded(plan.images.largest() * plane_floats);
    plan.subplane_floats = plan.k_block_channels * plan.channel_floats;
  } else {
    plan.channel_floats = uncrowded(plane_floats);
    // A micro-kernel's cells in neighbouring images then lie in different cache banks.
    const std::int64_t stagger = plan.entry_floats == 1 ? 2 : 0;
    plan.image_floats =
        index::round_up<std::int64_t>(plan.k_block_channels * plan.channel_floats, kCacheLineFloats) + stagger;
    plan.subplane_floats = plan.images.largest() * plan.image_floats;
  }
  plan.indirection.resize(plan.k_block_channels * plan.weights.taps);
  if (plan.weights.transposed) plan.tap_orders.resize(plan.weights.taps);
  for_each_phase(row_taps, [&](Taps row_phase) {
    for_each_phase(column_taps,
                   [&](Taps column_phase) { add_phase(row_phase, column_phase, std::ssize(column_taps), plan); });
  });
}

void lay_out_border_regions(const AxisTaps& rows, const AxisTaps& columns, ConvPlan& plan) {
  const WeightMatrix& weights = plan.weights;
  if (!can_have_regions(weights)) return;
  plan.rows.segments = rows.segments(plan.rows);
  plan.columns.segments = columns.segments(plan.columns);
  plan.share_formed =
      share_inside(plan.rows.segments, rows.kernel()) * share_inside(plan.columns.segments, columns.kernel());
  if (!regions_pay(plan.share_formed, weights.outputs)) return;
  plan.regions.resize(std::ssize(plan.phases) * plan.regions_per_phase());
  plan.border_steps.reserve(std::min<std::int64_t>(plan.regions_per_phase(), 16) * plan.indirection.size());
  const std::vector<AxisTaps::Tap> row_taps = rows.lay_out(plan.rows), column_taps = columns.lay_out(plan.columns);
  std::int64_t phase = 0;
  for_each_phase(row_taps, [&](Taps row_phase) {
    for_each_phase(column_taps, [&](Taps column_phase) {
      add_regions(plan.phases[phase], row_phase, column_phase, &plan.regions[phase * plan.regions_per_phase()], plan);
      ++phase;
    });
  });
}

}  // namespace samebits::fast::conv
