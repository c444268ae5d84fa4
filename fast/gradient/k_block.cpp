#include "fast/gradient/k_block.hpp"

#include <algorithm>
#include <utility>

namespace samebits::fast::gradient {
namespace {

// Cuts a K block's positions, in order, into stretches.
class StretchCutter {
 public:
  StretchCutter(const WeightGradPlan& plan, const KBlock& k_block, Stretch* stretches)
      : next_(stretches),
        step_(plan.position_step()),
        line_positions_(k_block.columns.size()),
        line_step_(index::packed_cell<std::int64_t>(plan.height.packed, 1, 0) * plan.row_pitch),
        lines_(k_block.rows.size()),
        image_step_(plan.image_pitch) {
    if (line_step_ == line_positions_ * step_) line_positions_ *= std::exchange(lines_, 1);
  }

  // Returns the end of the stretches so far.
  const Stretch* cut(std::int64_t positions) {
    while (positions > 0) {
      const std::int64_t count = index::smaller(positions, line_positions_ - position_);
      std::int64_t advance = count * step_;
      positions -= count;
      position_ += count;
      if (position_ == line_positions_) {
        advance += line_step_ - std::exchange(position_, 0) * step_;
        if (++line_ == lines_) advance += image_step_ - std::exchange(line_, 0) * line_step_;
      }
      *next_++ = {count, advance};
    }
    return next_;
  }

  // No pointer should step out of the input.
  void finish() { next_[-1].advance = 0; }

 private:
  Stretch* next_;
  std::int64_t step_;
  std::int64_t line_positions_;
  std::int64_t line_step_;
  std::int64_t lines_;
  std::int64_t image_step_;
  std::int64_t position_ = 0;
  std::int64_t line_ = 0;
};

// What packing a K block reads of `dy` for these output channels.
NextOperands::Lines dy_lines(const WeightGradPlan& plan, const KBlock& k_block, const Range outputs) {
  const std::int64_t channels = plan.groups * plan.group_outputs;
  const std::int64_t plane = plan.positions();
  return {plan.dy +
              index::batch_address(channels, plane, k_block.images.begin, outputs.begin, k_block.first_position(plan)),
          {k_block.positions_per_image(), {outputs.size(), plane}, {k_block.images.size(), channels * plane}}};
}

// The same for the input. Nothing, if the windows lie so far apart that most of it would not be read.
NextOperands::Lines input_lines(const WeightGradPlan& plan, const KBlock& k_block, const Range inputs) {
  constexpr std::int64_t kMostFloats = 16 * WeightGradPlan::kMostBlockPositions;
  const Range rows = plan.height.inputs_under(k_block.rows);
  const Range columns = plan.width.inputs_under(k_block.columns);
  const std::int64_t width = plan.width.input_extent;
  const std::int64_t floats = (rows.size() - 1) * width + columns.size();
  if (rows.size() == 0 || floats > kMostFloats) return {};
  const std::int64_t channels = plan.groups * plan.group_inputs;
  const std::int64_t plane = plan.input_plane();
  return {plan.input + index::batch_address(channels, plane, k_block.images.begin, inputs.begin,
                                            rows.begin * width + columns.begin),
          {floats, {inputs.size(), plane}, {k_block.images.size(), channels * plane}}};
}

}  // namespace

KBlocks::KBlocks(const WeightGradPlan& plan, const Range images)
    : plan_(plan),
      images_end_(images.end),
      current_(starting_at(images.begin, 0, 0)),
      traversal_(plan.runs, images.size()) {
  cut_into_pieces();
}

KBlock KBlocks::starting_at(std::int64_t image, std::int64_t row, std::int64_t column) const {
  return {{image, std::min(images_end_, image + plan_.block_images)},
          {row, std::min(plan_.height.output_extent, row + plan_.height.positions)},
          {column, std::min(plan_.width.output_extent, column + plan_.width.positions)}};
}

KBlock KBlocks::following() const {
  const auto& [images, rows, columns] = current_;
  if (columns.end < plan_.width.output_extent) return starting_at(images.begin, rows.begin, columns.end);
  if (rows.end < plan_.height.output_extent) return starting_at(images.begin, rows.end, 0);
  return starting_at(images.end, 0, 0);
}

bool KBlocks::advance() {
  if (is_last()) return false;
  current_ = following();
  cut_into_pieces();
  return true;
}

// Moves the traversal past the runs that end in the current K block.
void KBlocks::cut_into_pieces() {
  StretchCutter cutter(plan_, current_, stretches_);
  piece_count_ = 0;
  for (std::int64_t left = current_.images.size() * current_.positions_per_image(); left > 0;) {
    const Range run = traversal_.run();
    const std::int64_t begin = piece_count_ == 0 ? current_.first_position(plan_) : run.begin;
    const bool ends = run.end - begin <= left;
    const std::int64_t positions = ends ? run.end - begin : left;
    const Step step = ends ? traversal_.finish_run() : Step{traversal_.depth(), traversal_.depth()};
    pieces_[piece_count_++] = {cutter.cut(positions), begin > run.begin, step};
    left -= positions;
  }
  cutter.finish();
}

IndirectionBuffer::IndirectionBuffer(const WeightGradPlan& plan, const Range columns) {
  const Size2 first = plan.first_tap(columns);
  std::int64_t across = columns.begin % plan.width.kernel - first.width;
  std::int64_t down = columns.begin / plan.width.kernel % plan.height.kernel - first.height;
  std::int64_t channel = 0;
  for (std::int64_t column = 0; column < columns.size(); ++column) {
    offsets[column] = channel * plan.channel_pitch +
                      index::packed_cell<std::int64_t>(plan.height.packed, 0, down) * plan.row_pitch +
                      index::packed_cell<std::int64_t>(plan.width.packed, 0, across) * plan.cell_pitch;
    if (++across < plan.width.kernel) continue;
    across = 0;
    if (++down < plan.height.kernel) continue;
    down = 0;
    ++channel;
  }
  std::fill_n(offsets + columns.size(), WeightGradPlan::kColumnSlack, offsets[columns.size() - 1]);
}

NextOperands operands_after(const WeightGradPlan& plan, const Block& block, const KBlocks& k_blocks, const Range inputs,
                            const Range outputs, std::int64_t turns) {
  if (k_blocks.is_last()) {
    return {{block.output, {block.columns.size(), {block.rows.size(), plan.tiling.columns.count}}}, {}, turns};
  }
  const KBlock next = k_blocks.following();
  return {input_lines(plan, next, inputs), dy_lines(plan, next, outputs), turns};
}

}  // namespace samebits::fast::gradient
