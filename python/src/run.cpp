#include "python/src/run.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "python/src/arguments.hpp"
#include "python/src/helpers.hpp"
#include "python/src/torch.hpp"

namespace samebits::python {

using operations::Engine;

nb::handle reference_marker() {
  static const nb::handle marker = keep(nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type))());
  return marker;
}

Run::Run(nb::handle first_array, nb::handle threads, nb::handle isa)
    : returns_tensors(is_tensor(first_array)), engine(isa.is(reference_marker()) ? Engine::reference : Engine::fast) {
  options.stopper = &signals_;
  if (engine == Engine::reference) {
    heartbeat_.emplace([this] { signals_.should_stop(); });
  } else if (!isa.is_none()) {
    options.isa = parse_isa(to_text("isa", isa));
  }
  if (!threads.is_none()) {
    const std::int64_t count = to_integer("threads", threads);
    if (count < 0 || count > kMaxThreads) {
      refuse_value("threads", threads, "from 1 to " + std::to_string(kMaxThreads) + ", or None");
    }
    options.threads = static_cast<int>(count);
  }
  if (!returns_tensors) return;
  const int team = torch::thread_count();
  if (options.threads == 0) {
    options.threads = torch::sets_our_thread_count() ? std::min(team, kMaxThreads) : default_threads();
  }
  if (options.threads <= team && TorchThreads::usable()) {
    torch_threads_ = TorchThreads(team);
    options.executor = &torch_threads_;
  }
}

BoundCall::BoundCall(const operations::Operation& operation, const nb::args& arguments, std::size_t others)
    : call(operation), rest(&PyTuple_GET_ITEM(arguments.ptr(), 0)) {
  const std::size_t count = operation.inputs.size() + operation.attributes.size() + others;
  if (arguments.size() != count) {
    throw nb::type_error(
        nb::str("{} takes {} arguments, not {}").format(operation.name, count, arguments.size()).c_str());
  }
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    const operations::InputInfo& input = *operation.inputs[index];
    const nb::handle array = *rest++;
    if (input.optional && array.is_none()) continue;
    const auto update =
        std::ranges::find(operation.outputs, &input, [](const auto& rule) { return rule.info->updates; });
    if (update == operation.outputs.end()) {
      inputs[index].open_input(input.name, array, input.type, call.inputs[index]);
    } else {
      const auto output = static_cast<std::size_t>(update - operation.outputs.begin());
      outputs[output].open_output(input.name, array, input.type, call.outputs[output]);
      call.inputs[index].assign(input.type, call.outputs[output].data(), call.outputs[output].shape());
    }
  }
  for (std::size_t index = 0; index < operation.attributes.size(); ++index) {
    read_attribute(*operation.attributes[index], *rest++, call.attributes[index]);
  }
}

}  // namespace samebits::python
