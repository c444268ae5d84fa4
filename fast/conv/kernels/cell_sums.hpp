#pragma once

// Sums whose lanes are output channels, kept as `[images, output rows, output columns, kPanelChannels]`. Writing them
// transposes them into the output's planes, and adds the bias last, as the reference does. An output whose channels
// are last needs no transposing, and takes the plan's chain after the bias.

#include <algorithm>

#include "fast/blocks/transpose.hpp"
#include "fast/chain/kernels/tile.hpp"
#include "fast/conv/kernels/gemm.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

using namespace conv;

namespace {

class CellSums {
 public:
  CellSums(const ConvPlan& plan, const Task& task, float* scratch)
      : plan_(plan),
        task_(task),
        cells_(reinterpret_cast<CellOffsets*>(scratch + plan.cell_offsets_at)),
        height_(task.rows.cells.size() * task.rows.phases.size()),
        width_(task.columns.cells.size() * task.columns.phases.size()) {}

  std::int64_t sums_floats() const { return sums_address(task_.images.size(), 0, 0); }

  void write(float* sums, std::int64_t first_channel, std::int64_t channels) const {
    float biases[kPanelChannels] = {};
    for (std::int64_t i = 0; i < channels; ++i) biases[i] = bias_of(plan_, first_channel + i);
    const std::int64_t width = plan_.columns.output_extent;
    const std::int64_t plane = plan_.rows.output_extent * width;
    const std::int64_t image_pitch = plan_.weights.groups * plan_.weights.outputs * plane;
    const bool rows_join = task_.columns.outputs.size() == width && (width_ == width || width < 2 * kLanes);
    const std::int64_t rows = rows_join ? 1 : task_.rows.outputs.size();
    const std::int64_t count = task_.columns.outputs.size() * (rows_join ? task_.rows.outputs.size() : 1);
    float* const first = first_output(plan_, task_, task_.images.begin, first_channel);
    if (plane == 1 && plan_.chain == nullptr)
      return write_cells(sums, task_.images.size(), biases, channels, first, image_pitch);
    for (std::int64_t image = 0; image < task_.images.size(); ++image) {
      if (rows_join && width_ != width) close_gaps(sums + sums_address(image, 0, 0));
      for (std::int64_t row = 0; row < rows; ++row) {
        const float* const from = sums + sums_address(image, row, 0);
        if (plan_.chain == nullptr && count == plane && plane < kLanes) {
          write_planes(from, plane, biases, channels, first + image * image_pitch);
          continue;
        }
        if (plan_.chain == nullptr) {
          write_row(from, count, biases, channels, first + image * image_pitch + row * width, plane);
          continue;
        }
        const std::int64_t pitch = output_layout(plan_).channels;
        const std::int64_t cell = (first - plan_.output) / pitch + image * plane + row * width;
        run_tile(*plan_.chain, {{from, kPanelChannels},
                                {plan_.output + cell * pitch + first_channel, pitch},
                                0,
                                {cell, cell + count},
                                {first_channel, first_channel + channels},
                                biases});
      }
    }
  }

 protected:
  std::int64_t sums_address(std::int64_t image, std::int64_t row, std::int64_t column) const {
    return index::plane_address(image, row, column, height_, width_) * kPanelChannels;
  }

  // Lists these cells of every image. Returns the end of the list.
  CellOffsets* list_cells(Range rows, Range columns, CellOffsets* next) const {
    const std::int64_t input_step = plan_.columns.cell_entries * plan_.entry_floats;
    const std::int64_t input_pitch = plan_.rows.cell_entries * plan_.columns.entries * plan_.entry_floats;
    const std::int64_t sums_step = task_.columns.phases.size() * kPanelChannels;
    const std::int64_t first_column = columns.begin - task_.columns.cells.begin;
    const std::int64_t first_row = rows.begin - task_.rows.cells.begin;
    CellOffsets* const first = next;
    for (std::int64_t row = first_row; row < first_row + rows.size(); ++row) {
      std::int64_t input = row * input_pitch + first_column * input_step;
      std::int64_t sums = sums_address(0, row * task_.rows.phases.size(), 0) + first_column * sums_step;
      for (std::int64_t left = columns.size(); left > 0; --left, input += input_step, sums += sums_step) {
        *next++ = {static_cast<std::int32_t>(input), static_cast<std::int32_t>(sums)};
      }
    }
    const CellOffsets image{static_cast<std::int32_t>(plan_.image_floats),
                            static_cast<std::int32_t>(sums_address(1, 0, 0))};
    const std::int64_t later_cells = (task_.images.size() - 1) * (next - first);
    for (std::int64_t cell = 0; cell < later_cells; ++cell) {
      *next++ = {first[cell].input + image.input, first[cell].sums + image.sums};
    }
    return next;
  }

  const ConvPlan& plan_;
  const Task& task_;
  CellOffsets* const cells_;

 private:
  // The last cell of a row can have phases past the output's end. Short rows close up over those, to fill vectors.
  void close_gaps(float* sums) const {
    const std::int64_t floats = task_.columns.outputs.size() * kPanelChannels;
    for (std::int64_t row = 1; row < task_.rows.outputs.size(); ++row) {
      for (std::int64_t at = 0; at < floats; at += kLanes) {
        store(sums + row * floats + at, load(sums + sums_address(0, row, 0) + at));
        loop_barrier();
      }
    }
  }

  static SAMEBITS_INLINE void write_cells_of(const float* sums, std::int64_t images, const float* biases,
                                             std::int64_t channels, float* output, std::int64_t image_pitch) {
    for (std::int64_t image = 0; image < images; ++image, sums += kPanelChannels, output += image_pitch) {
      SAMEBITS_UNROLL for (int i = 0; i < kPanelChannels; i += kLanes) {
        const Floats values = canonical(add(load(sums + i), load(biases + i)));
        if (channels - i >= kLanes) {
          store(output + i, values);
        } else if (i < channels) {
          store_first(output + i, values, channels - i);
        }
      }
    }
  }

  // In planes of one cell, channels are neighbours in the output too.
  static void write_cells(const float* sums, std::int64_t images, const float* biases, std::int64_t channels,
                          float* output, std::int64_t image_pitch) {
    if (channels == kPanelChannels) {
      write_cells_of(sums, images, biases, kPanelChannels, output, image_pitch);
    } else {
      write_cells_of(sums, images, biases, channels, output, image_pitch);
    }
  }

  // Whole planes of less than a vector follow each other.
  static SAMEBITS_INLINE void write_planes(const float* sums, std::int64_t cells, const float* biases,
                                           std::int64_t channels, float* output) {
    for (std::int64_t channel = 0; channel < channels; channel += kLanes) {
      const auto finished = [&](int cell) SAMEBITS_INLINED {
        return canonical(add(load(sums + cell * kPanelChannels + channel), load(biases + channel)));
      };
      transpose_to_short_rows(cells, finished, std::min<std::int64_t>(channels - channel, kLanes),
                              output + channel * cells);
    }
  }

  static SAMEBITS_INLINE void finish_four(const float* sums, const Floats* bias, Floats* columns) {
    load_four_columns(StridedRows{sums, kPanelChannels}, 0, columns);
    SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) columns[i] = canonical(add(columns[i], bias[i]));
  }

  // Four channels at a time, so that planes a power of two apart do not evict each other's lines.
  static void write_row(const float* sums, std::int64_t count, const float* biases, std::int64_t channels,
                        float* output, std::int64_t plane) {
    constexpr std::int64_t kBlockCells = 128;  // Their sums stay in the first-level cache.
    const std::int64_t lanes = std::min<std::int64_t>(count, kLanes);
    for (std::int64_t block = 0; block < count; block += kBlockCells) {
      const std::int64_t end = std::min(count, block + kBlockCells);
      for (std::int64_t channel = 0; channel < channels; channel += 4) {
        Floats bias[4];
        Floats columns[4];
        SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) bias[i] = broadcast(biases[channel + i]);
        float* const to = output + channel * plane;
        std::int64_t next = block;
        for (const std::int64_t whole = channel + 4 <= channels ? end : 0; next + kLanes <= whole; next += kLanes) {
          finish_four(sums + next * kPanelChannels + channel, bias, columns);
          SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) store(to + i * plane + next, columns[i]);
        }
        for (; next < end; next += kLanes) {
          const std::int64_t cell = index::stepped_back(count, lanes, next);
          finish_four(sums + cell * kPanelChannels + channel, bias, columns);
          SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) {
            if (channel + i < channels) store_first(to + i * plane + cell, columns[i], lanes);
          }
        }
      }
    }
  }

  std::int64_t height_;
  std::int64_t width_;
};

}  // namespace

SAMEBITS_TARGET_END
