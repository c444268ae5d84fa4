#include "fast/conv/taps.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace samebits::fast {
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
std::int64_t uncrowded(std::int64_t floats) { return floats % 32 == 0 ? floats + 16 : floats; }

void add_phase(Taps rows, Taps columns, std::int64_t kernel_columns, ConvJob& job) {
  const std::int64_t earlier = job.phases.empty() ? 0 : job.phases.back().earlier_taps + job.phases.back().taps;
  const std::int64_t taps = std::ssize(rows) * std::ssize(columns);
  job.phases.push_back({rows[0].phase, columns[0].phase, earlier, taps});
  std::int64_t tap = 0;
  for (const AxisTaps::Tap& row : rows) {
    for (const AxisTaps::Tap& column : columns) {
      const std::int64_t sheet = row.sheet * std::ssize(job.columns.origins) + column.sheet;
      const std::int64_t offset =
          sheet * job.sheet_floats + (row.shift * job.columns.entries + column.shift) * job.entry_floats;
      const auto slot = [&](std::int64_t channel) {
        return index::term_slot(channel, tap, job.chunk_channels, taps, earlier);
      };
      for (std::int64_t channel = 0; channel < job.chunk_channels; ++channel) {
        job.term_offset_bytes[slot(channel)] = (offset + channel * job.channel_floats) * std::int64_t{sizeof(float)};
      }
      if (job.filters.transposed) job.tap_slots[row.index * kernel_columns + column.index] = {slot(0), taps};
      ++tap;
    }
  }
}

// The share of an axis's terms that lie inside the source.
double share_inside(const std::vector<Band>& bands, std::int64_t kernel) {
  double terms = 0;
  for (const Band& band : bands) terms += double(band.cells.size()) * double(band.taps.size());
  return terms / (double(bands.back().cells.end) * double(kernel));
}

void add_zone(const Band& rows, const Band& columns, std::int64_t kernel_columns, ConvJob& job) {
  job.zones[job.zone_of(rows.kind, columns.kind)] = {std::ssize(job.listed_terms),
                                                     rows.taps.size() * columns.taps.size()};
  for (std::int64_t channel = 0; channel < job.chunk_channels; ++channel) {
    for (std::int64_t row = rows.taps.begin; row < rows.taps.end; ++row) {
      for (std::int64_t column = columns.taps.begin; column < columns.taps.end; ++column) {
        const std::int64_t term = channel * job.filters.taps + row * kernel_columns + column;
        job.listed_terms.push_back({static_cast<std::uint32_t>(job.term_offset_bytes[term]),
                                    static_cast<std::uint32_t>(term * kPanelChannels * sizeof(float))});
      }
    }
  }
}

}  // namespace

AxisTaps::AxisTaps(const ConvAxis& axis, bool transposed, bool gapless)
    : axis_(axis),
      transposed_(transposed),
      gapless_(gapless),
      entry_step_(gapless ? 1 : source_step()),
      period_(std::min(axis.kernel, entry_step_ / std::gcd(entry_step_, axis.dilation))),
      halo_(index::sheet_shift(offset(tap_in_turn((axis.kernel - 1) / period_ * period_)), offset(tap_in_turn(0)),
                               entry_step_)) {}

std::int64_t AxisTaps::reach(std::int64_t tap) const {
  return index::forward_offset(tap, axis_.dilation, axis_.pad_before);
}

std::int64_t AxisTaps::offset(std::int64_t tap) const {
  return transposed_ ? index::gradient_offset(reach(tap), axis_.stride) : reach(tap);
}

AxisPlan AxisTaps::uncut() const {
  AxisPlan plan;
  plan.source_extent = transposed_ ? axis_.output : axis_.input;
  plan.target_extent = transposed_ ? axis_.input : axis_.output;
  plan.source_step = source_step();
  plan.entry_step = entry_step_;
  plan.cell_entries = gapless_ ? source_step() : 1;
  plan.target_step = transposed_ ? axis_.stride : 1;
  plan.cells.count = index::ceil_div(plan.target_extent, plan.target_step);
  plan.phases.count = std::min(plan.target_extent, plan.target_step);
  return plan;
}

std::int64_t AxisTaps::shared_entries(std::int64_t cells) const {
  return period_ * ((cells - 1) * (gapless_ ? source_step() : 1) + 1 + halo_);
}

// Taps that lie far apart get a sheet each, so that the gaps between them take no room.
bool AxisTaps::shares_sheets(std::int64_t cells) const {
  return gapless_ || shared_entries(cells) <= axis_.kernel * cells;
}

std::int64_t AxisTaps::sheets_for(std::int64_t cells) const { return shares_sheets(cells) ? period_ : axis_.kernel; }

std::int64_t AxisTaps::entries_for(std::int64_t cells) const {
  return shares_sheets(cells) ? shared_entries(cells) : axis_.kernel * cells;
}

std::vector<Band> AxisTaps::bands(const AxisPlan& plan) const {
  std::vector<Band> bands;
  for (std::int64_t cell = 0; cell < plan.cells.count; cell = bands.back().cells.end) {
    if (std::ssize(bands) == kMostBands) return {{{0, plan.cells.count}, {0, axis_.kernel}, 0}};
    Band band{{cell, plan.cells.count}, {0, 0}, 0};
    for (std::int64_t turn = 0; turn < axis_.kernel; ++turn) {
      const Range inside =
          index::entries_inside(plan.cells.count, source_step(), offset(tap_in_turn(turn)), plan.source_extent);
      if (cell >= inside.end) continue;
      band.cells.end = std::min(band.cells.end, cell < inside.begin ? inside.begin : inside.end);
      if (cell >= inside.begin) band.taps = {band.taps.size() == 0 ? turn : band.taps.begin, turn + 1};
    }
    if (band.taps.size() < axis_.kernel) band.kind = std::ssize(bands) + 1;
    bands.push_back(band);
  }
  return bands;
}

std::vector<AxisTaps::Tap> AxisTaps::lay_out(AxisPlan& plan) const {
  const std::int64_t cells = plan.cells.largest();
  const std::int64_t sheets = sheets_for(cells);
  plan.halo = shares_sheets(cells) ? halo_ : 0;
  plan.entries = plan.entries_for(cells);
  plan.origins.resize(sheets);
  std::vector<Tap> taps(axis_.kernel);
  for (std::int64_t turn = 0; turn < axis_.kernel; ++turn) {
    const std::int64_t tap = tap_in_turn(turn);
    const std::int64_t sheet = turn % sheets;
    if (turn < sheets) plan.origins[sheet] = offset(tap);
    taps[turn] = {tap, transposed_ ? index::gradient_phase(reach(tap), axis_.stride) : 0, sheet,
                  index::sheet_shift(offset(tap), plan.origins[sheet], entry_step_)};
  }
  if (plan.target_step > 1) {
    std::sort(taps.begin(), taps.end(),
              [](const Tap& a, const Tap& b) { return a.phase != b.phase ? a.phase < b.phase : a.index > b.index; });
  }
  return taps;
}

void lay_out_terms(const AxisTaps& rows, const AxisTaps& columns, ConvJob& job) {
  const std::vector<AxisTaps::Tap> row_taps = rows.lay_out(job.rows);
  const std::vector<AxisTaps::Tap> column_taps = columns.lay_out(job.columns);
  job.channel_floats = uncrowded(job.rows.entries * job.columns.entries * job.entry_floats);
  // A tile's cells in neighbouring images then lie in different cache banks.
  const std::int64_t stagger = job.entry_floats == 1 ? 2 : 0;
  job.image_floats = index::round_up<std::int64_t>(job.chunk_channels * job.channel_floats, 16) + stagger;
  job.sheet_floats = job.images.largest() * job.image_floats;
  job.term_offset_bytes.resize(job.chunk_channels * job.filters.taps);
  if (job.filters.transposed) job.tap_slots.resize(job.filters.taps);
  for_each_phase(row_taps, [&](Taps row_phase) {
    for_each_phase(column_taps,
                   [&](Taps column_phase) { add_phase(row_phase, column_phase, std::ssize(column_taps), job); });
  });
}

void lay_out_zones(const AxisTaps& rows, const AxisTaps& columns, ConvJob& job) {
  const Filters& filters = job.filters;
  const bool one_phase = job.rows.target_step == 1 && job.columns.target_step == 1;
  if (!one_phase || filters.taps > 256 || filters.targets <= 8) return;
  job.rows.bands = rows.bands(job.rows);
  job.columns.bands = columns.bands(job.columns);
  if (share_inside(job.rows.bands, rows.kernel()) * share_inside(job.columns.bands, columns.kernel()) > 0.98) return;
  job.zones.resize(job.zone_of(std::ssize(job.rows.bands) + 1, 0));
  job.listed_terms.reserve(job.rows.bands.size() * job.columns.bands.size() * job.term_offset_bytes.size());
  const Band all_columns{{}, {0, columns.kernel()}, 0};
  for (const Band& row : job.rows.bands) {
    if (row.kind != 0) add_zone(row, all_columns, columns.kernel(), job);
    for (const Band& column : job.columns.bands) {
      if (column.kind != 0) add_zone(row, column, columns.kernel(), job);
    }
  }
}

}  // namespace samebits::fast
