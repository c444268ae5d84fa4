// The run sums of a convolution's weight gradient, for groups with few weights. A lane is a run of some image, and has
// its own `dy` and its own input.
//
// Order: a lane adds the products `dy * x` of its run left to right from +0.0, those in the padding included. Between
// K blocks the sums are stored and loaded again. The planner then sends them through the pair trees.

#include <algorithm>
#include <array>
#include <utility>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/gradient/kernels/weight_packing.hpp"
#include "fast/gradient/run_plan.hpp"
#include "fast/index/permute.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// A packed K block, and the sums that it adds to.
struct Products {
  const float* input;
  const std::int64_t* columns;    // Where each column's `x` lies for the first position,
  const std::int64_t* positions;  // and how far from there for each position.
  std::int64_t depth;
  StridedRows dy;          // A row for each output.
  StridedOutputRows sums;  // Likewise.
  bool resumed;
};

struct OnePosition {
  const float* const* taps;
  std::int64_t offset;
  StridedRows dy;

  SAMEBITS_INLINE Floats a(int row, int /*vector*/) const { return load(taps[row] + offset); }
  SAMEBITS_INLINE Floats b(int vector) const { return load(dy[vector]); }
};

template <class MultiplyAdd, int kColumns, int kOutputs>
[[gnu::noinline]] void add_products(const Products& block, std::int64_t column, std::int64_t output) {
  const float* taps[kColumns];
  SAMEBITS_UNROLL for (int row = 0; row < kColumns; ++row) taps[row] = block.input + block.columns[column + row];
  const StridedOutputRows sums{block.sums[output] + column * kLanes, block.sums.stride};
  MicroKernel<kColumns, kOutputs, MultiplyAdd> kernel;
  kernel.clear();
  if (block.resumed) {
    kernel.for_each([&](int row, int vector)
                        SAMEBITS_INLINED { kernel.sums[row][vector] = load(sums[vector] + row * kLanes); });
  }
  StridedRows dy{block.dy[output], block.dy.stride};
  for (const std::int64_t offset : std::span(block.positions, block.depth)) {
    kernel.step(OnePosition{taps, offset, dy});
    dy.first += kLanes;
  }
  kernel.for_each([&](int row, int vector)
                      SAMEBITS_INLINED { store(sums[vector] + row * kLanes, kernel.sums[row][vector]); });
}

template <class MultiplyAdd, int kOutputs, int... kIndices>
void add_to_outputs(const Products& block, std::int64_t columns, std::int64_t output,
                    std::integer_sequence<int, kIndices...> /*unused*/) {
  static constexpr std::array kByColumns{&add_products<MultiplyAdd, kIndices + 1, kOutputs>...};
  const std::int64_t blocks = index::ceil_div<std::int64_t>(columns, kByColumns.size());
  const std::int64_t most = blocks == 1 ? columns : index::ceil_div(columns, blocks);
  for (std::int64_t column = 0; column < columns; column += most) {
    kByColumns[std::min(most, columns - column) - 1](block, column, output);
  }
}

void add_k_block(const Products& block, std::int64_t columns, std::int64_t outputs, Fused fused) {
  constexpr int kMostColumns = 9, kMostPairs = kVectorRegisters > 16 ? kMostColumns : 5;
  with_multiply_add(fused, [&]<class MultiplyAdd>(MultiplyAdd) {
    for (std::int64_t output = 0; output + 1 < outputs; output += 2) {
      add_to_outputs<MultiplyAdd, 2>(block, columns, output, std::make_integer_sequence<int, kMostPairs>());
    }
    if (outputs % 2 == 0) return;
    add_to_outputs<MultiplyAdd, 1>(block, columns, outputs - 1, std::make_integer_sequence<int, kMostColumns>());
  });
}

// One vector of runs. The last run of their kind stands for them all: the others lie above it or to its left, so what
// is inside the plane for it is inside for them.
struct Lanes {
  Lanes(const RunSumsPlan& plan, const RunKind& kind, std::int64_t vector, float* spare_row)
      : rows(plan.down.outputs_of(kind.rows.end - 1)), columns(plan.across.outputs_of(kind.columns.end - 1)) {
    const std::int64_t runs = kind.rows.size() * kind.columns.size(), count = plan.tiling.images.count * runs;
    for (int lane = 0; lane < kLanes; ++lane) {
      // Each lane goes on with the run after its last, and so reads one long stream.
      const std::int64_t number = lane * kind.vectors.size() + vector - kind.vectors.begin;
      std::int64_t image = std::min(number, count - 1);
      const std::int64_t column = runs > 1 ? index::take_coordinate(image, kind.columns.size()) : 0;
      const std::int64_t row = runs > 1 ? index::take_coordinate(image, kind.rows.size()) : 0;
      const std::int64_t up = (kind.rows.size() - 1 - row) * plan.down.size;
      const std::int64_t left = (kind.columns.size() - 1 - column) * plan.across.size;
      input.rows[lane] =
          address_past(plan.input, image * plan.groups * plan.group_inputs * plan.input_plane() -
                                       up * plan.height.stride * plan.width.input_extent - left * plan.width.stride);
      dy.rows[lane] = address_past(
          plan.dy, image * plan.groups * plan.group_outputs * plan.positions() - up * plan.width.output_extent - left);
      const std::int64_t run = (kind.rows.begin + row) * plan.across.runs() + kind.columns.begin + column;
      results[lane] =
          number < count ? plan.run_sums + (run * plan.tiling.images.count + image) * plan.elements() : spare_row;
    }
  }

  Range rows, columns;  // Of the outputs.
  LaneRows input, dy;
  float* results[kLanes];
};

class RunTask {
 public:
  RunTask(const RunSumsPlan& plan, std::int64_t& task, float* scratch)
      : plan_(plan),
        outputs_(plan.outputs.take(task)),
        inputs_(plan.inputs.take(task)),
        groups_(plan.some_groups.take(task)),
        columns_(inputs_.size() * plan.taps()),
        packed_dy_{scratch + plan.packed_floats, plan.block_positions() * kLanes},
        sums_(packed_dy_[plan.outputs.largest()]),
        packed_input_(scratch),
        input_(plan, 0, plan.block_channels, scratch),
        indirection_(plan, {0, plan.block_channels * plan.taps()}) {
    std::int64_t* next = positions_;
    for (std::int64_t row = 0; row < plan.height.positions; ++row) {
      const std::int64_t first = index::packed_cell<std::int64_t>(plan.height.packed, row, 0) * plan.row_pitch;
      for (std::int64_t column = 0; column < plan.width.positions; ++column)
        *next++ = first + column * plan.position_step();
    }
  }

  void sum(const Lanes& lanes) {
    const LanePlanes input(lanes.input, plan_.input_end), dy(lanes.dy, plan_.dy_end);
    const std::int64_t group_floats = outputs_.size() * columns_ * kLanes;
    for (std::int64_t row = lanes.rows.begin; row < lanes.rows.end; row += plan_.height.positions) {
      for (std::int64_t column = lanes.columns.begin; column < lanes.columns.end; column += plan_.width.positions) {
        const KBlock k_block{{0, 1},
                             {row, std::min(lanes.rows.end, row + plan_.height.positions)},
                             {column, std::min(lanes.columns.end, column + plan_.width.positions)}};
        for (std::int64_t group = groups_.begin; group < groups_.end; ++group) {
          add_to_group(input, dy, k_block, group, row > lanes.rows.begin || column > lanes.columns.begin,
                       sums_ + (group - groups_.begin) * group_floats);
        }
      }
    }
    write(lanes);
  }

 private:
  void add_to_group(const LanePlanes& input, const LanePlanes& dy, const KBlock& k_block, std::int64_t group,
                    bool resumed, float* sums) {
    const std::int64_t depth = k_block.positions_per_image();
    for (std::int64_t output = outputs_.begin; output < outputs_.end; ++output) {
      pack_cells(dy, (group * plan_.group_outputs + output) * plan_.positions() + k_block.first_position(plan_),
                 {1, depth, 0, 1, 0, kLanes}, packed_dy_[output - outputs_.begin]);
    }
    for (std::int64_t first = inputs_.begin; first < inputs_.end; first += plan_.block_channels) {
      const std::int64_t channels = std::min(plan_.block_channels, inputs_.end - first);
      const std::int64_t channel = group * plan_.group_inputs + first;
      input_.pack(k_block, input, {channel, channel + channels});
      add_k_block({packed_input_,
                   indirection_.offsets,
                   positions_,
                   depth,
                   {packed_dy_.first, packed_dy_.stride},
                   {sums + (first - inputs_.begin) * plan_.taps() * kLanes, columns_ * kLanes},
                   resumed},
                  channels * plan_.taps(), outputs_.size(), plan_.fused);
    }
  }

  // A task that has only some outputs or inputs has one group.
  void write(const Lanes& lanes) const {
    const std::int64_t pitch = plan_.group_inputs * plan_.taps(), rows = groups_.size() * outputs_.size();
    const std::int64_t together = columns_ == pitch ? rows : 1;
    const std::int64_t first =
        (groups_.begin * plan_.group_outputs + outputs_.begin) * pitch + inputs_.begin * plan_.taps();
    for (std::int64_t row = 0; row < rows; row += together) {
      float* targets[kLanes];
      for (int lane = 0; lane < kLanes; ++lane) targets[lane] = lanes.results[lane] + first + row * pitch;
      copy_transposed(StridedRows{sums_ + row * columns_ * kLanes, kLanes}, together * columns_, targets, kLanes);
    }
  }

  const RunSumsPlan& plan_;
  const Range outputs_, inputs_, groups_;
  const std::int64_t columns_;
  const StridedOutputRows packed_dy_;
  float* const sums_;  // `[groups, outputs, columns]` vectors.
  const float* const packed_input_;
  PackedInput input_;
  const IndirectionBuffer indirection_;
  std::int64_t positions_[WeightGradPlan::kMostBlockPositions];
};

}  // namespace

void weight_grad_runs(const RunSumsPlan& plan, std::int64_t task, float* scratch) {
  RunTask sums(plan, task, scratch);
  const Range vectors = plan.vectors.take(task);
  for (const RunKind& kind : plan.kinds) {
    for (std::int64_t vector = std::max(vectors.begin, kind.vectors.begin);
         vector < std::min(vectors.end, kind.vectors.end); ++vector) {
      sums.sum(Lanes(plan, kind, vector, scratch + plan.spare_row_at));
    }
  }
}

SAMEBITS_TARGET_END
