// Runs any operation of the table on files.
#include <algorithm>
#include <iostream>

#include "cli/arguments/grammar.hpp"
#include "cli/commands/commands.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/progress_line.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

constexpr std::int64_t kMostShownValues = 64;

bool runs_fast(const Arguments& arguments) { return arguments.check || arguments.engine == Engine::fast; }

// The engine that runs besides or instead of the fast one, if any.
std::optional<Engine> slow_engine(const Arguments& arguments) {
  if (arguments.engine != Engine::fast) return arguments.engine;
  return arguments.check ? std::optional(Engine::reference) : std::nullopt;
}

void require_possible(const Call& call, const Arguments& arguments) {
  const Operation& operation = call.operation();
  if (arguments.engine == Engine::spec && operation.spec.run == nullptr) {
    throw Refusal("--engine is 'spec'; the specification does not define " + with_dashes(operation.name) +
                  ", so use --engine reference");
  }
  std::int64_t bytes = 0;
  for (std::size_t slot = 0; slot < operation.outputs.size(); ++slot) {
    const OutputInfo& output = *operation.outputs[slot].info;
    if (call.produces(slot)) {
      bytes += element_count(call.output_shape(slot)) * element_bytes(output.type);
    } else if (call.requested[slot]) {
      throw Refusal("there is no " + with_dashes(output.name) + " without --" + with_dashes(output.updates->name));
    }
  }
  require_memory("the result, of shape " + to_string(call.output_shape(0)) + ",", bytes);
  if (const std::optional<Engine> engine = slow_engine(arguments)) {
    require_memory("the " + std::string(name_of(*engine)) + " engine",
                   call.working_bytes(*engine) + (arguments.check ? 2 : 1) * bytes);
  }
}

std::vector<std::string> warnings_for(const Call& call, const Arguments& arguments) {
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& flag, std::string_view when) {
    warnings.push_back(flag + " has no effect " + std::string(when));
  };
  for (const auto& [attribute, holds, when] : call.operation().idle) {
    if (call.has(*attribute) && holds(call)) warn(flags_of(*attribute).front(), when);
  }
  if (!runs_fast(arguments)) {
    constexpr std::string_view kWhen = "unless the fast engine runs";
    if (arguments.options.threads != 0) warn("--threads", kWhen);
    if (arguments.options.isa != Isa::automatic) warn("--isa", kWhen);
    if (arguments.plan) warn("--plan", kWhen);
  }
  return warnings;
}

// A call that has run on one engine, with outputs of its own.
class Run {
 public:
  Run(const Call& call, Engine engine, const Arguments& arguments) : call_(call), tensors_(call_.allocate_outputs()) {
    Options options = arguments.options;
    options.trace = &trace;
    trace.record_plans = arguments.plan;
    const ProgressLine progress;
    const auto prepare = [&] {
      call_.restore_updated();
      trace.plans.clear();
    };
    seconds = median_seconds(
        engine == arguments.engine ? arguments.repeat : 1, [&] { call_.run(engine, options); }, prepare);
  }

  AnyConstView output(std::size_t slot) const {
    return call_.outputs[slot].visit([](const auto& view) { return AnyConstView(view); });
  }

  double seconds = 0;  // The median.
  Trace trace;

 private:
  Call call_;
  std::vector<AnyTensor> tensors_;
};

}  // namespace

int run_operation(const Arguments& arguments, std::ostream& out) {
  Files files;
  Call call = *arguments.call;
  const Operation& operation = call.operation();
  for (const auto& [slot, path] : arguments.inputs) {
    call.inputs[slot] = read_tensor(files, path, operation.inputs[slot]->type, arguments.cast);
  }
  require_possible(call, arguments);
  files.watch_inputs();
  std::map<std::size_t, AnyConstView> expected;
  for (const auto& [slot, path] : arguments.expected) {
    expected[slot] = read_tensor(files, path, operation.outputs[slot].info->type, arguments.cast);
    files.watch_inputs();
  }
  for (const auto& [slot, path] : arguments.outputs) files.add_output(output_flag(operation, slot), path);

  std::optional<Run> fast, slow;
  if (runs_fast(arguments)) fast.emplace(call, Engine::fast, arguments);
  if (const std::optional<Engine> engine = slow_engine(arguments)) slow.emplace(call, *engine, arguments);
  const Run& chosen = arguments.engine == Engine::fast ? *fast : *slow;

  OperationReport report{.title = call.title(),
                         .engine = arguments.engine,
                         .trace = fast ? std::optional(fast->trace) : std::nullopt,
                         .seconds = chosen.seconds,
                         .runs = arguments.repeat,
                         .reference_seconds = slow ? slow->seconds : 0,
                         .warnings = warnings_for(call, arguments)};
  std::vector<ArrayBytes> arrays;
  for (std::size_t slot = 0; slot < operation.outputs.size(); ++slot) {
    if (!call.produces(slot)) continue;
    const AnyConstView result = chosen.output(slot);
    OutputReport output{operation.outputs[slot].info->name, result.shape(), Sha256().add(result.bytes()).finish()};
    if (arguments.check) output.check = compare(fast->output(slot), slow->output(slot));
    if (expected.contains(slot)) output.expect = compare(result, expected[slot]);
    report.outputs.push_back(output);
    if (slot == 0 && result.size() > 0 && result.size() <= kMostShownValues) report.values = result;
    if (arguments.outputs.contains(slot)) arrays.push_back(result.visit([](auto& view) { return array_bytes(view); }));
  }
  files.commit(arrays, arguments.json ? to_json(report) : to_text(report), out);
  // These come last, so that a run that is refused prints nothing but its one line.
  for (const std::string& warning : report.warnings) std::cerr << "samebits: warning: " << warning << '\n';
  return report.same(&OutputReport::check) == false || report.same(&OutputReport::expect) == false ? kDiffers : kDone;
}

}  // namespace samebits::cli
