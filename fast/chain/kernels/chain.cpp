// A lane takes one element through every link, with the functions of the elementwise kernels. No link looks at a NaN's
// sign or payload, so making NaNs canonical once, at the end, gives the bits of doing so after each.

#include "fast/blocks/vector_loop.hpp"
#include "fast/chain/kernels/tile.hpp"
#include "fast/elementwise/kernels/functions.hpp"
#include "fast/elementwise/kernels/piecewise.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Choosing a link's code costs about as much as running it on this many vectors.
constexpr int kBlockVectors = 8;

// Where a block's vectors lie: the first, and the step to each next one, which is down or to the right.
struct Block {
  std::int64_t row, column;
  std::int64_t row_step, column_step;
  std::int64_t lanes;
};

template <Floats (*kFunction)(Floats), int kTogether>
SAMEBITS_INLINE void map_in_place(float* values, std::int64_t count) {
  map_vectors<kTogether>(count, values, [&](VectorSlot slot) SAMEBITS_INLINED { return kFunction(slot.read(values)); });
}

// These are too long to repeat for each vector of each kind of block.
[[gnu::noinline]] void apply_long(LinkFunction function, float* values, std::int64_t count) {
  if (function == LinkFunction::sigmoid) return map_in_place<sigmoid_of, 4>(values, count);
  if (function == LinkFunction::tanh) return map_in_place<tanh_of, 4>(values, count);
  if (function == LinkFunction::gelu) return map_in_place<gelu_of, 4>(values, count);
  if (function == LinkFunction::exp) return map_in_place<exp_of, kLongChainsTogether>(values, count);
  map_in_place<erf_of, kLongChainsTogether>(values, count);
}

template <int kVectors, bool kIsWhole>
SAMEBITS_INLINE void run_block(const LaidChain& chain, const ChainTile& tile, const Block& block) {
  const VectorSlot slot{0, kIsWhole ? kLanes : block.lanes};
  Floats x[kVectors];
  float kept[kVectors * kLanes], spilled[kVectors * kLanes];
  const auto each = [&](const auto& body)
                        SAMEBITS_INLINED { SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) body(v); };

  const float* const input = tile.input[block.row] + block.column;
  const std::int64_t input_step = block.row_step * tile.input.stride + block.column_step;
  each([&](int v) SAMEBITS_INLINED { x[v] = slot.read(input + v * input_step); });
  if (tile.bias != nullptr) {
    each([&](int v) SAMEBITS_INLINED { x[v] = add(x[v], load(tile.bias + block.column + v * block.column_step)); });
  }
  for (const LaidChain::Step& step : chain.steps()) {
    const auto combine = [&](const auto& function) SAMEBITS_INLINED {
      const float* y = kept;
      std::int64_t y_step = kLanes;
      if (step.operand != nullptr) {
        y = step.operand + (tile.plane * step.plane_stride + (tile.rows.begin + block.row) * step.row_stride +
                            (tile.columns.begin + block.column) * step.column_step);
        y_step = block.row_step * step.row_stride + block.column_step * step.column_step;
      }
      if (y_step == 0) {
        const Floats shared = step.column_step == 0 ? broadcast(*y) : slot.read(y);
        each([&](int v) SAMEBITS_INLINED { x[v] = function(x[v], shared); });
      } else if (step.column_step == 0) {
        each([&](int v) SAMEBITS_INLINED { x[v] = function(x[v], broadcast(y[v * y_step])); });
      } else {
        each([&](int v) SAMEBITS_INLINED { x[v] = function(x[v], slot.read(y + v * y_step)); });
      }
    };
    const float a = step.parameters[0], b = step.parameters[1];
    switch (step.function) {
      case LinkFunction::add:
        combine([&](Floats u, Floats y) SAMEBITS_INLINED { return add(u, y); });
        break;
      case LinkFunction::sub:
        combine([&](Floats u, Floats y) SAMEBITS_INLINED { return sub(u, y); });
        break;
      case LinkFunction::mul:
        combine([&](Floats u, Floats y) SAMEBITS_INLINED { return mul(u, y); });
        break;
      case LinkFunction::div:
        combine([&](Floats u, Floats y) SAMEBITS_INLINED { return div(u, y); });
        break;
      case LinkFunction::take:
        combine([&](Floats /*u*/, Floats y) SAMEBITS_INLINED { return y; });
        break;
      case LinkFunction::gate:
        combine([&](Floats u, Floats y) SAMEBITS_INLINED { return select(is_less(y, a), Floats{}, u); });
        break;
      case LinkFunction::sub_from:
        combine([&](Floats u, Floats y) SAMEBITS_INLINED { return sub(y, u); });
        break;
      case LinkFunction::div_into:
        combine([&](Floats u, Floats y) SAMEBITS_INLINED { return div(y, u); });
        break;
      case LinkFunction::square:
        each([&](int v) SAMEBITS_INLINED { x[v] = mul(x[v], x[v]); });
        break;
      case LinkFunction::keep:
        each([&](int v) SAMEBITS_INLINED { store(kept + v * kLanes, x[v]); });
        break;
      case LinkFunction::clamp:
        each([&](int v) SAMEBITS_INLINED { x[v] = clamp_of(x[v], a, b); });
        break;
      case LinkFunction::leaky_relu:
        each([&](int v) SAMEBITS_INLINED { x[v] = leaky_relu_of(x[v], a, b); });
        break;
      case LinkFunction::hardswish:
        each([&](int v) SAMEBITS_INLINED { x[v] = hardswish_of(x[v]); });
        break;
      default:
        each([&](int v) SAMEBITS_INLINED { store(spilled + v * kLanes, x[v]); });
        apply_long(step.function, spilled, std::ssize(spilled));
        each([&](int v) SAMEBITS_INLINED { x[v] = load(spilled + v * kLanes); });
    }
  }
  float* const output = tile.output[block.row] + block.column;
  const std::int64_t output_step = block.row_step * tile.output.stride + block.column_step;
  each([&](int v) SAMEBITS_INLINED { slot.write(output + v * output_step, x[v]); });
}

// Blocks that go down, over these rows and columns of the tile.
template <int kVectors, bool kIsWhole>
[[gnu::noinline]] void run_down(const LaidChain& chain, const ChainTile& tile, index::Interval<std::int64_t> rows,
                                index::Interval<std::int64_t> columns) {
  for (std::int64_t row = rows.begin; row < rows.end; row += kVectors) {
    for (std::int64_t column = columns.begin; column < columns.end; column += kLanes) {
      run_block<kVectors, kIsWhole>(chain, tile,
                                    {row, column, 1, 0, index::smaller<std::int64_t>(kLanes, columns.end - column)});
    }
  }
}

}  // namespace

void run_tile(const LaidChain& chain, const ChainTile& tile) {
  constexpr std::int64_t kBlockColumns = std::int64_t{kBlockVectors} * kLanes;
  const std::int64_t rows = tile.rows.size(), columns = tile.columns.size();
  const std::int64_t wide = columns / kBlockColumns * kBlockColumns, whole = columns / kLanes * kLanes;
  for (std::int64_t row = 0; wide > 0 && row < rows; ++row) {
    for (std::int64_t column = 0; column < wide; column += kBlockColumns) {
      run_block<kBlockVectors, true>(chain, tile, {row, column, 0, kLanes, kLanes});
    }
  }
  const std::int64_t tall = rows / kBlockVectors * kBlockVectors;
  if (wide < whole) run_down<kBlockVectors, true>(chain, tile, {0, tall}, {wide, whole});
  if (whole < columns) run_down<kBlockVectors, false>(chain, tile, {0, tall}, {whole, columns});
  if (tall < rows) run_down<1, false>(chain, tile, {tall, rows}, {wide, columns});
}

void chain_elements(const ChainPlan& plan, std::int64_t task, float* /*scratch*/) {
  const auto columns = plan.columns.take(task), rows = plan.rows.take(task);
  const std::int64_t width = plan.columns.count;
  for (std::int64_t row = rows.begin; row < rows.end;) {
    const std::int64_t first = row % plan.plane_rows, count = index::smaller(plan.plane_rows - first, rows.end - row);
    const std::int64_t corner = row * width + columns.begin;
    run_tile(*plan.chain, {{plan.input + corner, width},
                           {plan.output + corner, width},
                           row / plan.plane_rows,
                           {first, first + count},
                           columns});
    row += count;
  }
}

SAMEBITS_TARGET_END
