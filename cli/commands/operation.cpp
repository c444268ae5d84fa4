#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/engines/operations.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/progress_line.hpp"
#include "cli/support/refusal.hpp"
#include "cli/support/sha256.hpp"

namespace samebits::cli {
namespace {

constexpr std::int64_t kMostShownValues = 64;

Axes reversed_axes(std::size_t rank) {
  Axes axes;
  while (rank > 0) axes.push_back(--rank);
  return axes;
}

Computation bind_operation(const Arguments& a, const std::vector<ConstView>& inputs) {
  const auto input = [&](std::size_t position) { return inputs.at(position); };
  const ConvWindow window{a.window.stride.value_or(1), a.window.padding, a.window.dilation, a.groups};
  const MaxPoolSpec max{a.window, a.ignore_nan ? NanPolicy::ignore : NanPolicy::propagate};
  switch (a.command) {
    case Command::permute:
      return bind::permute(input(0), a.axes.value_or(reversed_axes(input(0).shape().size())));
    case Command::sum:
      return bind::sum(input(0), {a.axes, a.keepdims, a.grouped ? SumOrder::grouped : SumOrder::strict, a.group});
    case Command::max_pool:
      return a.indices ? bind::max_pool_with_indices(input(0), max) : bind::max_pool(input(0), max);
    case Command::avg_pool:
      return bind::avg_pool(input(0),
                            {a.window, a.exclude_padding ? Divisor::exclude_padding : Divisor::include_padding});
    case Command::bias_grad:
      return bind::bias_grad(input(0), a.group);
    case Command::conv:
      return bind::conv(input(0), input(1), inputs.size() > 2 ? OptionalBias(input(2)) : std::nullopt, window);
    case Command::weight_grad:
      return bind::weight_grad(input(0), input(1), {a.window.kernel, window, a.group});
    case Command::input_grad:
      return bind::input_grad(input(0), input(1), a.input_size, window);
    default:
      throw std::logic_error("this subcommand is not a tensor operation");
  }
}

void require_memory_for(const Computation& computation, const Arguments& arguments) {
  const std::int64_t result_bytes =
      element_count(computation.output) * (sizeof(float) + (computation.has_indices ? sizeof(std::int64_t) : 0));
  require_memory("the result, of shape " + to_string(computation.output) + ",", result_bytes);
  if (arguments.use_reference || arguments.check) {
    // Its result is copied once, and stands beside the fast engine's.
    require_memory("the reference engine", computation.reference_tree_bytes + 3 * result_bytes);
  }
}

double median_seconds(std::int64_t runs, const std::function<void()>& run) {
  std::vector<double> seconds(runs);
  for (double& taken : seconds) {
    const Stopwatch clock;
    run();
    taken = clock.seconds();
  }
  std::sort(seconds.begin(), seconds.end());
  return (seconds[(runs - 1) / 2] + seconds[runs / 2]) / 2;
}

struct Run {
  Result result;
  double seconds = 0;
};

Run run_fast(const Computation& computation, std::int64_t runs, const Options& options) {
  Run run{blank_result(computation)};
  run.seconds = median_seconds(runs, [&] { computation.fast(run.result, options); });
  return run;
}

Run run_reference(const Computation& computation, std::int64_t runs) {
  Run run;
  ProgressLine progress;
  run.seconds = median_seconds(runs, [&] { run.result = computation.reference(std::ref(progress)); });
  return run;
}

CheckReport check(const Result& fast, const Run& reference) {
  CheckReport report{compare(fast.values, reference.result.values), 0, reference.seconds};
  if (fast.indices && report.values.same_shape()) {
    for (std::int64_t offset = 0; offset < fast.indices->size(); ++offset) {
      report.differing_indices += fast.indices->data()[offset] != reference.result.indices->data()[offset];
    }
  }
  return report;
}

}  // namespace

int run_operation(const Arguments& arguments, std::ostream& out) {
  Files files;
  std::vector<ConstView> inputs;
  for (const std::string& path : arguments.inputs) inputs.push_back(files.read<float>(path, arguments.cast));
  const Computation computation = bind_operation(arguments, inputs);
  require_memory_for(computation, arguments);
  return run_computation(computation, arguments, files, out);
}

int run_computation(const Computation& computation, const Arguments& arguments, Files& files, std::ostream& out) {
  if (arguments.output) files.add_output("-o", *arguments.output);
  if (arguments.indices) files.add_output("--indices", *arguments.indices);
  OperationReport report;
  report.title = computation.title;
  report.from_reference = arguments.use_reference;
  report.runs = arguments.repeat;
  Options options = arguments.options;
  options.trace = &report.trace;

  Run fast, reference;
  if (arguments.check || !arguments.use_reference) {
    fast = run_fast(computation, arguments.use_reference ? 1 : arguments.repeat, options);
  }
  if (arguments.check || arguments.use_reference) {
    reference = run_reference(computation, arguments.use_reference ? arguments.repeat : 1);
  }
  if (arguments.check) report.check = check(fast.result, reference);

  const auto& [result, seconds] = arguments.use_reference ? reference : fast;
  report.seconds = seconds;
  report.shape = result.values.shape();
  report.sha256 = Sha256().add(bytes_of(result.values)).finish();
  if (result.indices) report.indices_sha256 = Sha256().add(bytes_of(*result.indices)).finish();
  if (const auto values = result.values.values(); std::ssize(values) <= kMostShownValues) {
    report.values.assign(values.begin(), values.end());
  }
  std::vector<ArrayBytes> arrays;
  if (arguments.output) arrays.push_back(array_bytes(result.values.view()));
  if (arguments.indices) arrays.push_back(array_bytes(result.indices->view()));
  files.commit(arrays, arguments.json ? to_json(report) : to_text(report), out);
  return !report.check || report.check->same() ? kDone : kDiffers;
}

}  // namespace samebits::cli
