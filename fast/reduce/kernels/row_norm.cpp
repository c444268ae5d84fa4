// Softmax and the norms. A row's sums are in the grouped order, and every other step involves one cell.

#include "fast/blocks/row_maximum.hpp"
#include "fast/elementwise/kernels/exp_log.hpp"
#include "fast/reduce/kernels/grouped.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// kStep is 1 if each cell has a weight of its own, and 0 if they share one.
template <std::int64_t kStep>
SAMEBITS_INLINE void scale_cells(const NormalizePlan& plan, std::int64_t first, std::int64_t count, float mean,
                                 float scale, std::int64_t channel) {
  const float* const input = plan.input + first;
  const float* const weight = plan.weight != nullptr ? plan.weight + channel : nullptr;
  const float* const bias = plan.bias != nullptr ? plan.bias + channel : nullptr;
  float* const output = plan.output + first;
  cover_with_vectors(count, [&](VectorSlot slot) SAMEBITS_INLINED {
    Floats value = mul(sub(slot.read(input), mean), scale);
    if (weight != nullptr) value = mul(value, slot.read(weight, kStep));
    if (bias != nullptr) value = add(value, slot.read(bias, kStep));
    slot.write(output, value);
  });
}

}  // namespace

// The output holds the exponentials until their totals are known.
void softmax_rows(const SoftmaxPlan& plan, std::int64_t task, float* scratch) {
  const auto rows = plan.block(task);
  const std::int64_t length = plan.length;
  const StridedRows input{plan.input + rows.begin * length, length};
  const StridedOutputRows output{plan.output + rows.begin * length, length};
  float maxima[kMostBlockRows], totals[kMostBlockRows];
  for (std::int64_t row = 0; row < rows.size(); ++row) maxima[row] = softmax_maximum(input[row], length);
  for (std::int64_t row = 0; row < rows.size(); ++row) {
    const float maximum = maxima[row];
    const float* const cells = input[row];
    map_vectors<kLongChainsTogether>(length, output[row], [&](VectorSlot slot) SAMEBITS_INLINED {
      prefetch<Cache::l2>(cells, slot.first + rows.size() * length);
      return exp_of(sub(slot.read(cells), maximum));
    });
  }
  fold_grouped({output.first, rows.size(), length}, Reduction::sum, AddValue(), nullptr, scratch, totals);
  for (std::int64_t row = 0; row < rows.size(); ++row) {
    const Floats maximum = broadcast(maxima[row]), total = broadcast(totals[row]);
    if (plan.is_log) {
      const Floats logarithm = log_of(total);
      cover_with_vectors(length, [&](VectorSlot slot) SAMEBITS_INLINED {
        slot.write(output[row], sub(sub(slot.read(input[row]), maximum), logarithm));
      });
    } else {
      for_each_vector({0, length}, [&](VectorSlot slot) SAMEBITS_INLINED {
        slot.write(output[row], div(slot.read(output[row]), total));
      });
    }
  }
}

void normalize_rows(const NormalizePlan& plan, std::int64_t task, float* scratch) {
  const auto rows = plan.block(task);
  Block block{plan.input + rows.begin * plan.length, rows.size(), plan.length};
  const float count = to_float(plan.length);
  float means[kMostBlockRows] = {}, squares[kMostBlockRows];
  // The additions wait for each other, which leaves time to fetch the next block and then the output.
  if (plan.subtracts_mean) {
    block.upcoming = plan.input + rows.end * plan.length;
    fold_grouped(block, Reduction::sum, AddValue(), nullptr, scratch, means);
    for (std::int64_t row = 0; row < block.rows; ++row) means[row] = div(means[row], count);
  }
  block.upcoming = plan.output + rows.begin * plan.length;
  fold_grouped(block, Reduction::sum, AddSquaredDifference(), means, scratch, squares);
  const std::int64_t row_channels = plan.length / plan.plane;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const float mean = means[row - rows.begin];
    const float scale = div(1.0F, square_root(add(div(squares[row - rows.begin], count), plan.epsilon)));
    if (plan.means != nullptr) plan.means[row] = canonical(mean);
    if (plan.scales != nullptr) plan.scales[row] = canonical(scale);
    const std::int64_t first = row * plan.length;
    const std::int64_t channel = row_channels == plan.channels ? 0 : row * row_channels % plan.channels;
    if (plan.plane == 1) {
      scale_cells<1>(plan, first, plan.length, mean, scale, channel);
      continue;
    }
    for (std::int64_t at = 0; at < row_channels; ++at) {
      scale_cells<0>(plan, first + at * plan.plane, plan.plane, mean, scale, channel + at);
    }
  }
}

SAMEBITS_TARGET_END
