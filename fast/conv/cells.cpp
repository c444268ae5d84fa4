#include "fast/conv/cells.hpp"

#include <algorithm>

#include "fast/runtime/call.hpp"

namespace samebits::fast::conv {
namespace {

// Planning a cell takes as long as moving twenty.
constexpr Tunable kPlannedCells{"conv.planned_cells", 512, 8};
constexpr Tunable kTaskFloats{"conv.cells_task", 1 << 16, 16};
constexpr std::int64_t kFloatsPerNanosecond = 12;

// A line is some rows, or one that is moved in pieces.
void plan_picking(const ConvAxis& rows, const ConvAxis& columns, std::int64_t most_cells, std::int64_t lanes,
                  ShuffleTable& table, CellsPlan& plan) {
  const std::int64_t per_shuffle = std::clamp<std::int64_t>(2 * lanes / columns.stride, 1, lanes);
  const std::int64_t shuffles = std::clamp<std::int64_t>(most_cells / per_shuffle, 1, ShuffleTable::kMostShuffles - 1);
  const std::int64_t width = std::min(columns.output, shuffles * per_shuffle);
  const std::int64_t height =
      std::clamp<std::int64_t>(shuffles / index::ceil_div(columns.output, per_shuffle), 1, rows.output);
  const std::int64_t row_pitch = rows.stride * columns.input;
  for (std::int64_t row = 0; row < height; ++row) {
    for (std::int64_t column = 0; column < width; ++column) table.add(row * row_pitch + column * columns.stride);
  }
  plan.plane = {rows.input * columns.input, rows.output * columns.output};
  plan.line = {height * row_pitch, height * columns.output};
  plan.piece = {width * columns.stride, height * width};
  plan.moved_cells = plan.line.target;
}

// A line is some rows, or one that is moved in pieces and the bare rows after it.
void plan_spreading(const ConvAxis& rows, const ConvAxis& columns, std::int64_t most_cells, ShuffleTable& table,
                    CellsPlan& plan) {
  const std::int64_t width = columns.input, window_cells = std::min(rows.stride, rows.input) * width;
  const std::int64_t window_rows = std::clamp<std::int64_t>(most_cells / window_cells, 1, rows.output);
  plan.plane = {rows.output * columns.output, rows.input * width};
  plan.line = {window_rows * columns.output, std::min(window_rows * window_cells, plan.plane.target)};
  plan.moved_cells = window_cells <= most_cells ? plan.line.target : width;
  const std::int64_t windows = std::max<std::int64_t>(most_cells / columns.stride, 1);
  plan.piece = {windows, plan.moved_cells <= most_cells ? plan.moved_cells : windows * columns.stride};
  const std::int64_t words = std::min({plan.piece.target, plan.moved_cells, most_cells});
  for (std::int64_t cell = 0, source = 0; cell < words;) {
    const std::int64_t row_end = std::min(cell + width, words), end = std::min(cell + window_cells, words);
    for (; cell < row_end; cell += columns.stride) {
      table.add(source++);
      table.add_zeros(std::min(columns.stride, row_end - cell) - 1);
    }
    table.add_zeros(end - row_end);
    cell = end;
  }
}

void run_plan(const Call& call, std::int64_t planes, const Buffers& buffers, ShuffleTable& table, CellsPlan& plan) {
  static_cast<Buffers&>(plan) = buffers;
  plan.shuffles = table.take();
  plan.input_end = buffers.input + planes * plan.plane.source;
  plan.plane_lines = index::ceil_div(plan.plane.target, plan.line.target);
  plan.lines.count = planes * plan.plane_lines;
  plan.lines.limit(call.size(kTaskFloats) / plan.line.target);
  const std::int64_t floats = planes * (plan.plane.target + kCacheLineFloats);
  call.run(kernels::conv_cells, plan, {plan.lines.pieces, call.workers_for(floats / kFloatsPerNanosecond)});
}

}  // namespace

void move_cells(const Call& call, const ConvGeometry& geometry, bool spreads, const float* weights,
                const Buffers& buffers) {
  CellsPlan plan;
  plan.weights = weights;
  plan.channels = geometry.input_channels();
  const std::int64_t lanes = call.lanes(kernels::conv_cells), planes = geometry.images * plan.channels;
  ShuffleTable table(lanes);
  if (spreads) {
    plan_spreading(geometry.rows, geometry.columns, call.size(kPlannedCells), table, plan);
  } else {
    plan_picking(geometry.rows, geometry.columns, call.size(kPlannedCells), lanes, table, plan);
  }
  run_plan(call, planes, buffers, table, plan);
}

void pad_planes(const Call& call, std::int64_t planes, Size2 plane, Size2 corner, Size2 padded,
                const Buffers& buffers) {
  ShuffleTable table(call.lanes(kernels::conv_cells));
  for (std::int64_t row = -corner.height; row < padded.height - corner.height; ++row) {
    for (std::int64_t column = -corner.width; column < padded.width - corner.width; ++column) {
      const bool is_inside = 0 <= row && row < plane.height && 0 <= column && column < plane.width;
      is_inside ? table.add(row * plane.width + column) : table.add_zeros(1);
    }
  }
  CellsPlan plan;
  plan.plane = plan.line = plan.piece = {plane.height * plane.width, padded.height * padded.width};
  plan.moved_cells = plan.plane.target;
  run_plan(call, planes, buffers, table, plan);
}

}  // namespace samebits::fast::conv
