// The direct route: a lane is an output cell. A subplane's rows are taken as one sequence of entries, so each k is one
// weight times the vectors at its offset. The lanes that fall between rows are computed and dropped. k_blocks.hpp says
// why the order is the reference's; the bias is added last.

#include <algorithm>

#include "fast/conv/kernels/k_blocks.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

namespace {

// Sums are kept as `[sequences, row phases, column phases, channels, entries]`. A sequence is one image, or all of
// them.
class DirectRoute {
 public:
  DirectRoute(const ConvPlan& plan, const Task& task, float* /*scratch*/)
      : plan_(plan),
        task_(task),
        sequences_(plan.joins_images ? 1 : task.images.size()),
        entries_(index::round_up<std::int64_t>((task.images.size() - sequences_) * plan.image_floats +
                                                   (task.rows.cells.size() - 1) * plan.columns.entries +
                                                   task.columns.cells.size(),
                                               kLanes)),
        phase_floats_(plan.weights.panel_width() * entries_) {}

  std::int64_t sums_floats() const { return sums_address(sequences_, 0, 0); }
  std::int64_t products_per_k(std::int64_t channels) const { return sequences_ * entries_ * channels; }

  void multiply(KBlock block, std::int64_t row_phase, std::int64_t column_phase, float* sums) const {
    for (std::int64_t sequence = 0; sequence < sequences_; ++sequence, block.packed_input += plan_.image_floats) {
      multiply_entries(block, entries_, sums + sums_address(sequence, row_phase, column_phase));
    }
  }

  void write(const float* sums, std::int64_t first_channel, std::int64_t channels) const {
    const std::int64_t row_phases = task_.rows.phases.size();
    const std::int64_t width = plan_.columns.output_extent;
    const std::int64_t image_pitch = plan_.joins_images ? plan_.image_floats : sums_address(1, 0, 0);
    for (std::int64_t image = 0; image < task_.images.size(); ++image, sums += image_pitch) {
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        float* output = first_output(plan_, task_, task_.images.begin + image, first_channel + channel);
        for (std::int64_t phase = 0; phase < std::min(row_phases, task_.rows.outputs.size()); ++phase) {
          write_rows(sums + sums_address(0, phase, 0) + channel * entries_, bias_of(plan_, first_channel + channel),
                     output + phase * width, row_phases * width,
                     index::ceil_div(task_.rows.outputs.size() - phase, row_phases));
        }
      }
    }
  }

 private:
  std::int64_t sums_address(std::int64_t sequence, std::int64_t row_phase, std::int64_t column_phase) const {
    return index::plane_address(sequence, row_phase, column_phase, task_.rows.phases.size(),
                                task_.columns.phases.size()) *
           phase_floats_;
  }

  // Interleaves the column phases of each row.
  SAMEBITS_INLINE void write_rows(const float* sums, float bias, float* output, std::int64_t output_pitch,
                                  std::int64_t rows) const {
    const std::int64_t count = task_.columns.outputs.size();
    const std::int64_t phases = task_.columns.phases.size();
    const std::int64_t pitch = plan_.columns.entries;
    const std::int64_t phase_floats = phase_floats_;
    const auto finished = [bias](auto sum) SAMEBITS_INLINED { return canonical(add(sum, bias)); };
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* from = sums + row * pitch;
      float* to = output + row * output_pitch;
      if (phases == 1 && count >= kLanes) {
        for (std::int64_t i = 0; i < count - kLanes; i += kLanes) store(to + i, finished(load(from + i)));
        store(to + count - kLanes, finished(load(from + count - kLanes)));
      } else if (phases == 1) {
        store_first(to, finished(load(from)), count);
      } else if (phases == 2) {
        for (std::int64_t i = 0; i < count; i += kLanes) {
          const Floats both = interleave_low(load(from + i / 2), load(from + phase_floats + i / 2));
          store_first(to + i, finished(both), std::min<std::int64_t>(count - i, kLanes));
        }
      } else {
        for (std::int64_t phase = 0; phase < phases; ++phase) {
          const float* next = from + phase * phase_floats;
          for (std::int64_t i = phase; i < count; i += phases) to[i] = finished(*next++);
        }
      }
    }
  }

  const ConvPlan& plan_;
  const Task& task_;
  std::int64_t sequences_;
  std::int64_t entries_;
  std::int64_t phase_floats_;
};

}  // namespace

void conv_direct(const ConvPlan& plan, std::int64_t task, float* scratch) {
  run_task<DirectRoute>(plan, task, scratch);
}

SAMEBITS_TARGET_END
