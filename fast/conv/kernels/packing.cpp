// Packs the input and the weights of a convolution. Words are only moved, and the padding is +0.0, as in the reference.

#include "fast/conv/kernels/packing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "fast/blocks/copy.hpp"
#include "fast/blocks/packing.hpp"
#include "fast/blocks/shuffles.hpp"

SAMEBITS_TARGET_BEGIN

using namespace conv;

namespace {

// One level of a copy's loops.
struct CopyLoop {
  std::int64_t count;
  std::int64_t input_pitch;
  std::int64_t packed_pitch;
};

// Innermost first.
using CopyLoops = std::array<CopyLoop, 3>;

template <class CopyRow>
SAMEBITS_INLINE void for_each_row(const float* input, float* packed, const CopyLoops& loops, const CopyRow& copy_row) {
  const auto [inner, middle, outer] = loops;
  for (std::int64_t i = 0; i < outer.count; ++i) {
    for (std::int64_t j = 0; j < middle.count; ++j) {
      const float* from = input + i * outer.input_pitch + j * middle.input_pitch;
      float* to = packed + i * outer.packed_pitch + j * middle.packed_pitch;
      for (std::int64_t k = 0; k < inner.count; ++k)
        copy_row(from + k * inner.input_pitch, to + k * inner.packed_pitch);
    }
  }
}

// Copies rows of `count` floats that lie `step` apart. A short row is followed by up to a vector of +0.0: the packed
// input is written in ascending order, so that falls on padding or on entries that are still to come.
void copy_rows(const float* input, float* packed, CopyLoops loops, std::int64_t count, std::int64_t step) {
  for (int joined = 0; joined < 2 && step == 1; ++joined) {
    const CopyLoop inner = loops[0];
    if (inner.count > 1 && (inner.input_pitch != count || inner.packed_pitch != count)) break;
    count *= inner.count;
    loops = {loops[1], loops[2], CopyLoop{1, 0, 0}};
  }
  if (step == 1 && count >= 8 * kLanes) {
    for_each_row(input, packed, loops, [count](const float* from, float* to) { std::copy_n(from, count, to); });
  } else if (step == 1 && count >= kLanes) {
    for_each_row(input, packed, loops, [count](const float* from, float* to) { copy_floats(from, to, count); });
  } else if (step == 1) {
    for_each_row(input, packed, loops, [count](const float* from, float* to) { store(to, load_first(from, count)); });
  } else if (step == 2 && count > kLanes) {
    for_each_row(input, packed, loops, [count](const float* from, float* to) {
      const std::int64_t last = count - kLanes;
      for (std::int64_t i = 0; i < last; i += kLanes) {
        store(to + i, evens(load(from + 2 * i), load(from + 2 * i + kLanes)));
      }
      store(to + last, odds(load(from + 2 * last - 1), load(from + 2 * last - 1 + kLanes)));
    });
  } else if (step == 2 && 2 * count > kLanes) {
    for_each_row(input, packed, loops, [rest = 2 * count - 1 - kLanes](const float* from, float* to) {
      store(to, evens(load(from), load_first(from + kLanes, rest)));
    });
  } else if (step == 2) {
    for_each_row(input, packed, loops, [count](const float* from, float* to) {
      store(to, evens(load_first(from, 2 * count - 1), Floats{}));
    });
  } else {
    for_each_row(input, packed, loops, [=](const float* from, float* to) { copy_strided(from, step, to, count); });
  }
}

// The same from `[N, H, W, C]`, where each row of entries is a transposing copy.
void transpose_rows(const ConvPlan& plan, const float* input, float* packed, const CopyLoop& rows,
                    const CopyLoop& images, std::int64_t entries, std::int64_t channels) {
  const std::int64_t pitch = plan.columns.input_step * plan.weights.groups * plan.weights.inputs;
  for_each_row(input, packed, {rows, images, CopyLoop{1, 0, 0}}, [&](const float* from, float* to) {
    copy_transposed(StridedRows{from, pitch}, entries, StridedOutputRows{to, plan.channel_floats}, channels);
  });
}

bool reads_padding(const AxisPlan& axis, Range cells) {
  for (const std::int64_t origin : axis.origins) {
    if (!InsidePart(axis, cells, origin).whole) return true;
  }
  return false;
}

// Where each tap of one input channel goes in a panel.
struct TapRows {
  float* panel;
  std::int64_t width;
  const TapOrder* orders;
  std::int64_t channel;

  SAMEBITS_INLINE float* operator[](std::int64_t tap) const {
    return panel + (orders[tap].first + channel * orders[tap].per_channel) * width;
  }
};

// Each output channel is a row, along which k ascends.
void pack_output_rows(const StridedRows rows, std::int64_t outputs, std::int64_t depth, std::int64_t width,
                      float* panel) {
  if (width < kPanelChannels) return copy_transposed(rows, outputs, StridedOutputRows{panel, width}, depth);
  for (std::int64_t lane = 0; lane < kPanelChannels; lane += kLanes) {
    LaneRows::of(rows, lane, outputs).pack(0, depth, StridedOutputRows{panel + lane, kPanelChannels});
  }
}

// Each input channel is a row, which holds the taps of one output channel after the other.
void pack_input_rows(const StridedRows rows, std::int64_t inputs, std::int64_t outputs, std::int64_t taps,
                     const TapOrder* orders, std::int64_t width, float* panel) {
  if (width < kPanelChannels) {
    for (std::int64_t input = 0; input < inputs; ++input) {
      transpose_words(StridedRows{rows[input], taps}, 0, outputs, TapRows{panel, width, orders, input}, taps);
    }
  } else if (taps == 1) {
    pack_neighbours(rows, inputs, outputs, StridedOutputRows{panel, kPanelChannels}, kPanelChannels);
  } else {
    for (std::int64_t lane = 0; lane < kPanelChannels; lane += kLanes) {
      const LaneRows lanes = LaneRows::of(StridedRows{rows.first, taps}, lane, outputs);
      for (std::int64_t input = 0; input < inputs; ++input) {
        lanes.pack(input * rows.stride, taps, TapRows{panel + lane, kPanelChannels, orders, input});
      }
    }
  }
}

}  // namespace

void clear_padding(const ConvPlan& plan, const Task& task, float* packed) {
  if (reads_padding(plan.rows, task.rows.cells) || reads_padding(plan.columns, task.columns.cells)) {
    std::fill_n(packed, plan.panel_at, 0.0F);
  }
}

InputPacker::InputPacker(const ConvPlan& plan, const Task& task)
    : plan_(plan), task_(task), table_(kLanes), shuffles_(plan.shuffles_input && plan_shuffles()) {}

// Each subplane's copy runs from its first entry inside the input to its last.
bool InputPacker::plan_shuffles() {
  if (std::ssize(plan_.rows.origins) * std::ssize(plan_.columns.origins) > kMostSubplanes) return false;
  const std::int64_t row_pitch = plan_.rows.input_step * plan_.columns.input_extent;
  Shuffles* next = subplanes_;
  for (const std::int64_t row_origin : plan_.rows.origins) {
    const std::int64_t rows = InsidePart(plan_.rows, task_.rows.cells, row_origin).entries.size();
    for (const std::int64_t column_origin : plan_.columns.origins) {
      const std::int64_t columns = InsidePart(plan_.columns, task_.columns.cells, column_origin).entries.size();
      for (std::int64_t row = 0; row < rows && columns > 0 && !table_.is_full(); ++row) {
        if (row > 0) table_.add_zeros(plan_.columns.entries - columns);
        for (std::int64_t at = 0; at < columns; ++at) table_.add(row * row_pitch + at * plan_.columns.input_step);
      }
      *next++ = table_.take();
    }
  }
  return !table_.is_full();
}

void InputPacker::shuffle(const Shuffles& copy, const float* input, std::int64_t channels, float* subplane) const {
  const ImageLayout layout = input_layout(plan_);
  const float* const end = layout.at(plan_.images.count, 0, 0, 0);
  CopyLoop inner{channels, layout.channel_pitch(), plan_.channel_floats};
  CopyLoop outer{task_.images.size(), layout.image_pitch(), plan_.image_floats};
  if (inner.count < 4) std::swap(inner, outer);
  for (std::int64_t at = 0; at < outer.count; ++at) {
    copy_planes_shuffled(copy, {input + at * outer.input_pitch, inner.input_pitch}, end,
                         {subplane + at * outer.packed_pitch, inner.packed_pitch}, inner.count,
                         [](std::int64_t /*plane*/) { return Unchanged(); });
  }
}

void InputPacker::pack(std::int64_t group, Range inputs, float* packed) const {
  const Shuffles* next_copy = subplanes_;
  const ImageLayout layout = input_layout(plan_);
  const std::int64_t channel = group * plan_.weights.inputs + inputs.begin;
  for (const std::int64_t row_origin : plan_.rows.origins) {
    const InsidePart rows(plan_.rows, task_.rows.cells, row_origin);
    for (const std::int64_t column_origin : plan_.columns.origins) {
      const InsidePart columns(plan_.columns, task_.columns.cells, column_origin);
      float* const subplane = std::exchange(packed, packed + plan_.subplane_floats);
      const Shuffles* const copy = shuffles_ ? next_copy++ : nullptr;
      if (rows.entries.size() == 0 || columns.entries.size() == 0) continue;
      const float* const from = layout.at(task_.images.begin, channel, rows.first_input, columns.first_input);
      float* const to = subplane + rows.entries.begin * plan_.columns.entries + columns.entries.begin;
      const CopyLoop by_row{rows.entries.size(), plan_.rows.input_step * layout.row_pitch(), plan_.columns.entries};
      const CopyLoop by_image{task_.images.size(), layout.image_pitch(), plan_.image_floats};
      if (copy != nullptr) {
        shuffle(*copy, from, inputs.size(), to);
      } else if (plan_.has_channels_last_input) {
        transpose_rows(plan_, from, to, by_row, by_image, columns.entries.size(), inputs.size());
      } else {
        const CopyLoop by_channel{inputs.size(), layout.channel_pitch(), plan_.channel_floats};
        const CopyLoops loops =
            plan_.joins_images ? CopyLoops{by_row, by_image, by_channel} : CopyLoops{by_row, by_channel, by_image};
        copy_rows(from, to, loops, columns.entries.size(), plan_.columns.input_step);
      }
    }
  }
}

void pack_panel(const WeightMatrix& weights, const PanelBlock& block, const TapOrder* tap_orders, float* panel) {
  const StridedRows rows{first_weight(weights, block), weights.row_pitch()};
  const std::int64_t outputs = weights.panel_channels(block.panel).size();
  if (weights.transposed) {
    pack_input_rows(rows, block.inputs.size(), outputs, weights.taps, tap_orders, weights.panel_width(), panel);
  } else {
    pack_output_rows(rows, outputs, block.inputs.size() * weights.taps, weights.panel_width(), panel);
  }
}

void conv_pack_weights(const PackWeightsPlan& plan, std::int64_t task, float* /*scratch*/) {
  const WeightMatrix& weights = plan.weights;
  const PanelBlock block{task / weights.panels(), task % weights.panels(), {0, weights.inputs}};
  const TapOrder only_tap;
  pack_panel(weights, block, &only_tap, plan.packed + weights.packed_address(block.group, block.panel, 0));
}

SAMEBITS_TARGET_END
