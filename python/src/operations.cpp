// `samebits._native.operations`. Each function takes, by position: its row's inputs and attributes, a flag for each
// optional output, and then `out`, `threads` and `isa`. The public signatures are in samebits/_functions.py.

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <string>

#include "python/src/arguments.hpp"
#include "python/src/bindings.hpp"
#include "python/src/helpers.hpp"
#include "python/src/run.hpp"
#include "python/src/torch.hpp"

namespace samebits::python {
namespace {

using operations::Operation;

// The caller's `out` takes the first output.
void open_out(BoundCall& bound, nb::handle out, const Shape& shape) {
  operations::AnyView& view = bound.call.outputs[0];
  bound.outputs[0].open_output("out", out, bound.call.operation().outputs[0].info->type, view);
  if (view.shape() == shape) return;
  throw nb::value_error(
      ("out has shape " + to_string(view.shape()) + "; the result has shape " + to_string(shape)).c_str());
}

void part_inputs_from(BoundCall& bound, const Array& output) {
  for (std::size_t input = 0; input < bound.call.operation().inputs.size(); ++input) {
    if (bound.call.inputs[input] && bound.call.inputs[input].data() != nullptr)
      bound.inputs[input].part_from(output, bound.call.inputs[input]);
  }
}

// Such a call is over in a few microseconds, of which the GIL and the threads would take a large part.
bool is_tiny(const operations::Call& call) {
  const auto are_tiny = [](const auto& views, std::size_t count) {
    return std::all_of(views.begin(), views.begin() + count, [](const auto& view) {
      std::int64_t elements = 1;
      if (view) {
        for (const std::int64_t extent : view.shape()) elements = operations::capped_product(elements, extent);
      }
      return elements <= 64;
    });
  };
  return are_tiny(call.inputs, call.operation().inputs.size()) &&
         are_tiny(call.outputs, call.operation().outputs.size());
}

// None, the one output or a tuple of them. What was updated in place is left out.
nb::object results_of(BoundCall& bound) {
  const Operation& operation = bound.call.operation();
  nb::object results[operations::kMaxOutputs];
  std::size_t count = 0;
  for (std::size_t output = 0; output < operation.outputs.size(); ++output) {
    if (!bound.call.outputs[output]) continue;
    nb::object array = bound.outputs[output].finish();
    if (operation.outputs[output].info->updates == nullptr) results[count++] = std::move(array);
  }
  if (count < 2) return count == 0 ? nb::none() : std::move(results[0]);
  nb::list list;
  for (std::size_t index = 0; index < count; ++index) list.append(results[index]);
  return nb::tuple(list);
}

// Autograd does not see these functions, so whatever computed their inputs would silently stop training.
void report_cut_gradient(const Operation& operation, Arguments arguments) {
  const operations::OutputInfo& result = *operation.outputs[0].info;
  if (result.type != ElementType::float32 || result.updates != nullptr) return;
  for (std::size_t input = 0; input < operation.inputs.size(); ++input) {
    const nb::handle array = arguments[input];
    if (array.is_none() || is_number(array) || !is_tensor(array) || !torch::is_recorded(array)) continue;
    helper("report_cut_gradient")(operation.name, operation.inputs[input]->name);
    return;
  }
}

nb::object run_operation(const Operation& operation, Arguments arguments) {
  const std::size_t flags =
      std::ranges::count_if(operation.outputs, [](const auto& rule) { return rule.info->optional; });
  BoundCall bound(operation, arguments, flags + 3);
  report_cut_gradient(operation, arguments);
  operations::Call& call = bound.call;
  const bool is_in_place = bound.rest[flags] == in_place_marker().ptr();
  const nb::handle out = is_in_place ? arguments[0] : bound.rest[flags];
  const bool follows_second = operation.inputs.size() > 1 && is_number(arguments[0]);
  Run run(operation.inputs.empty() ? out : arguments[follows_second ? 1 : 0], bound.rest[flags + 1],
          bound.rest[flags + 2]);
  run.options.in_place = is_in_place;
  if (call.packed != nullptr && run.engine != operations::Engine::fast) {
    throw nb::type_error("the weights are a PackedWeights; the reference needs them as an array");
  }
  for (std::size_t output = 0; output < operation.outputs.size(); ++output) {
    const operations::OutputInfo& info = *operation.outputs[output].info;
    if (info.optional) call.requested[output] = to_flag(*bound.rest++);
    if (!call.produces(output)) continue;
    if (info.updates == nullptr && (output > 0 || out.is_none())) {
      bound.outputs[output].create(run.returns_tensors, info.type, call.output_shape(output), call.outputs[output]);
      continue;
    }
    if (info.updates == nullptr) open_out(bound, out, call.output_shape(0));
    part_inputs_from(bound, bound.outputs[output]);
  }
  if (run.engine == operations::Engine::fast && is_tiny(call)) {
    call.run(run.engine, run.options);
  } else {
    run.share_torch_threads();
    without_gil([&] { call.run(run.engine, run.options); });
  }
  return results_of(bound);
}

}  // namespace

void bind_operations(nb::module_ module) {
  for (const Operation& row : operations::table()) define_for_row(module, row, run_operation);
}

}  // namespace samebits::python
