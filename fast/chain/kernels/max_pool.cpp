// A lane is one channel of one window. It folds each row of the window, and then the rows, as the reference does.

#include "fast/blocks/vector_loop.hpp"
#include "fast/chain/plan.hpp"

SAMEBITS_TARGET_BEGIN

void max_pool_channels(const ChannelsPoolPlan& plan, std::int64_t task, float* /*scratch*/) {
  const pool::Axis &rows = plan.rows, &columns = plan.columns;
  const std::int64_t channels = plan.channels;
  const std::int64_t row_pitch = rows.dilation * columns.extent * channels, column_pitch = columns.dilation * channels;
  const pool::Range windows = plan.windows.take(task), lines = plan.lines.take(task);
  for (std::int64_t line = lines.begin; line < lines.end; ++line) {
    const pool::Range down = rows.taps(line % rows.windows);
    const std::int64_t top = line / rows.windows * rows.extent + rows.coordinate(line % rows.windows, down.begin);
    for (std::int64_t window = windows.begin; window < windows.end; ++window) {
      const pool::Range across = columns.taps(window);
      const std::int64_t corner = (top * columns.extent + columns.coordinate(window, across.begin)) * channels;
      float* const output = plan.output + (line * columns.windows + window) * channels;
      map_vectors<4>(channels, output, [&](VectorSlot slot) SAMEBITS_INLINED {
        Floats best = broadcast(kMinusInfinity);
        for (std::int64_t row = 0; row < down.size(); ++row) {
          Floats of_row = broadcast(kMinusInfinity);
          for (std::int64_t column = 0; column < across.size(); ++column) {
            of_row = greater_or_nan(slot.read(plan.input + (corner + row * row_pitch + column * column_pitch)), of_row);
          }
          best = greater_or_nan(of_row, best);
        }
        return canonical(best);
      });
    }
  }
}

SAMEBITS_TARGET_END
