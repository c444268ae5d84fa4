#include "samebits/permute.hpp"

#include "fast/permute/plan.hpp"
#include "fast/runtime/call.hpp"

namespace samebits {
namespace {

using namespace fast;

// A transpose in the second-level cache moves about six floats a nanosecond (Zen 3).
constexpr std::int64_t kFloatsPerNanosecond = 6;
// Tables this short stay on the stack.
constexpr std::int64_t kShortTableEntries = 256;

Shape permuted(const Shape& input, const Axes& resolved) {
  Shape output;
  for (const std::int64_t axis : resolved) output.push_back(input[axis]);
  return output;
}

// Stands for: permute_build.build
void run_permute(const Call& call, const ConstView& input, const Axes& axes, float* output, std::int64_t floats) {
  PermutePlan plan;
  plan_permute(input.shape(), axes, plan);
  PermuteJob& job = plan.job;

  const std::int64_t entries = job.rows.per_tile + job.columns.per_tile;
  std::array<std::int64_t, kShortTableEntries> short_tables;
  const Scratch long_tables(entries > kShortTableEntries ? 2 * entries : 0);
  auto* tables =
      entries > kShortTableEntries ? reinterpret_cast<std::int64_t*>(long_tables.data()) : short_tables.data();
  plan.row_nest.write_offsets(tables);
  plan.column_nest.write_offsets(tables + job.rows.per_tile);
  job.row_inputs = tables;
  job.column_outputs = tables + job.rows.per_tile;
  job.input = input.data();
  job.input_end = input.data() + floats;
  job.output = output;

  call.run(*job.kernel, job,
           {.tasks = index::ceil_div(job.tiles, job.tiles_per_task),
            .workers = call.workers_for(floats / kFloatsPerNanosecond),
            .scratch_floats = 2 * job.stage_floats()});
}

}  // namespace

Shape permute_shape(const Shape& input, const Axes& axes) {
  count_elements("input", input);
  return permuted(input, resolve_permutation(input, axes));
}

void permute(const ConstView& input, const Axes& axes, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Region source = checked_input("input", input);
    const Axes resolved = resolve_permutation(input.shape(), axes);
    checked_output("output", output, permuted(input.shape(), resolved), {source});
    const auto floats = static_cast<std::int64_t>((source.end - source.begin) / sizeof(float));
    if (floats > 0) run_permute(call, input, resolved, output.data(), floats);
  });
}

Tensor permute(const ConstView& input, const Axes& axes, const Options& options) {
  Tensor output = Tensor::uninitialized(permute_shape(input.shape(), axes));
  permute(input, axes, output, options);
  return output;
}

}  // namespace samebits
