#include "python/src/run.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "python/src/arguments.hpp"
#include "python/src/helpers.hpp"
#include "python/src/torch.hpp"
#include "samebits/conv.hpp"

namespace samebits::python {

using operations::Engine;

namespace {

struct Definition {
  std::string name;
  const operations::Operation* row;
  RowFunction function;
  PyMethodDef method;
};

nb::handle new_marker() { return keep(nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type))()); }

PyObject* call_definition(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) {
  try {
    const auto& definition = *static_cast<const Definition*>(PyCapsule_GetPointer(capsule, nullptr));
    return definition.function(*definition.row, {arguments, static_cast<std::size_t>(count)}).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(error.type() == nb::exception_type::type_error ? PyExc_TypeError : PyExc_ValueError, error.what());
  } catch (const Error& error) {
    set_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::logic_error& error) {  // The reference's refusals.
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

}  // namespace

void define_for_row(nb::module_& module, const operations::Operation& row, RowFunction function) {
  // A function keeps only the address of its method, so that lasts as long as the process.
  auto* const definition = new Definition{std::string(row.name), &row, function, {}};
  const auto entry = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_definition));
  definition->method = {definition->name.c_str(), entry, METH_FASTCALL, nullptr};
  const nb::object capsule = nb::steal(PyCapsule_New(definition, nullptr, nullptr));
  const nb::object defined = nb::steal(capsule ? PyCFunction_New(&definition->method, capsule.ptr()) : nullptr);
  if (!defined) nb::raise_python_error();
  module.attr(definition->name.c_str()) = defined;
}

void set_error(const Error& error) {
  PyErr_SetString(error.code() == ErrorCode::out_of_memory ? PyExc_MemoryError
                  : error.code() == ErrorCode::unsupported ? PyExc_NotImplementedError
                                                           : PyExc_ValueError,
                  error.what());
}

nb::handle reference_marker() {
  static const nb::handle marker = new_marker();
  return marker;
}

nb::handle in_place_marker() {
  static const nb::handle marker = new_marker();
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
}

void Run::share_torch_threads() {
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

BoundCall::BoundCall(const operations::Operation& operation, Arguments arguments, std::size_t others)
    : call(operation), inputs(operation.inputs.size()), outputs(operation.outputs.size()), rest(arguments.data()) {
  const std::size_t count = operation.inputs.size() + operation.attributes.size() + others;
  if (arguments.size() != count) {
    throw nb::type_error(
        nb::str("{} takes {} arguments, not {}").format(operation.name, count, arguments.size()).c_str());
  }
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    const operations::InputInfo& input = *operation.inputs[index];
    const nb::handle array = *rest++;
    if (input.optional && array.is_none()) continue;
    if (input.takes_number && is_number(array)) {
      inputs[index].hold(to_float(input.name, array), call.inputs[index]);
      continue;
    }
    if (input.packable != operations::InputInfo::Packable::no && nb::isinstance<PackedWeights>(array)) {
      call.packed = nb::inst_ptr<PackedWeights>(array);
      const ConstView weights(nullptr, call.packed->shape());
      call.inputs[index] =
          input.packable == operations::InputInfo::Packable::transposed ? weights.transposed() : weights;
      continue;
    }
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
