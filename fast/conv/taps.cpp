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
      const std::int64_t offset = sheet * job.sheet_floats + row.shift * job.columns.entries + column.shift;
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

}  // namespace

AxisTaps::AxisTaps(const ConvAxis& axis, bool transposed)
    : axis_(axis),
      transposed_(transposed),
      period_(std::min(axis.kernel, source_step() / std::gcd(source_step(), axis.dilation))),
      halo_(transposed ? offset(0) - offset(axis.kernel - 1)
                       : index::sheet_shift(offset((axis.kernel - 1) / period_ * period_), offset(0), axis.stride)) {}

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
  plan.target_step = transposed_ ? axis_.stride : 1;
  plan.cells.count = index::ceil_div(plan.target_extent, plan.target_step);
  plan.phases.count = std::min(plan.target_extent, plan.target_step);
  return plan;
}

// Taps that lie far apart get a sheet each, so that the gaps between them take no room.
std::int64_t AxisTaps::entries_for(std::int64_t cells) const {
  return std::min(period_ * (cells + halo_), axis_.kernel * cells);
}

std::vector<AxisTaps::Tap> AxisTaps::lay_out(AxisPlan& plan) const {
  const std::int64_t cells = plan.cells.largest();
  const bool shared = entries_for(cells) == period_ * (cells + halo_);
  const std::int64_t sheets = shared ? period_ : axis_.kernel;
  plan.halo = shared ? halo_ : 0;
  plan.entries = cells + plan.halo;
  plan.origins.resize(sheets);
  std::vector<Tap> taps(axis_.kernel);
  for (std::int64_t turn = 0; turn < axis_.kernel; ++turn) {
    const std::int64_t tap = transposed_ ? axis_.kernel - 1 - turn : turn;
    const std::int64_t sheet = turn % sheets;
    if (turn < sheets) plan.origins[sheet] = offset(tap);
    taps[turn] = {tap, transposed_ ? index::gradient_phase(reach(tap), axis_.stride) : 0, sheet,
                  index::sheet_shift(offset(tap), plan.origins[sheet], source_step())};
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
  job.channel_floats = uncrowded(job.rows.entries * job.columns.entries);
  job.image_floats = index::round_up<std::int64_t>(job.chunk_channels * job.channel_floats, 16) + 2;
  job.sheet_floats = job.images.largest() * job.image_floats;
  job.term_offset_bytes.resize(job.chunk_channels * job.filters.taps);
  if (job.filters.transposed) job.tap_slots.resize(job.filters.taps);
  for_each_phase(row_taps, [&](Taps row_phase) {
    for_each_phase(column_taps,
                   [&](Taps column_phase) { add_phase(row_phase, column_phase, std::ssize(column_taps), job); });
  });
}

}  // namespace samebits::fast
