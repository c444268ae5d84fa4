#include "python/src/arrays.hpp"

#include <cstdlib>
#include <new>
#include <string_view>

#include "python/src/arguments.hpp"
#include "python/src/dlpack.hpp"
#include "python/src/row_major.hpp"

namespace samebits::python {
namespace {

// For objects that are needed until the process ends, and so must not be released after the interpreter has gone.
nb::handle keep(nb::object object) { return object.release(); }

nb::object helper(const char* name) { return nb::module_::import_("samebits._arrays").attr(name); }

template <class Element>
constexpr const char* kTypeName = std::is_same_v<Element, float> ? "float32" : "int64";

// These are filled at first use, under the GIL. Filling may let another thread in, so the member that marks each as
// ready is set last; a function static could deadlock there.
struct NumPy {
  nb::handle empty, float32, int64, array_type;
} numpy_state;

struct Torch {
  const dlpack::Exchange* exchange = nullptr;  // PyTorch has it from 2.10.
  nb::handle get_num_threads, is_neg, increment_version, parameter_type, tensor_type;
  bool follows_its_thread_count = true;
} torch_state;

const NumPy& numpy() {
  if (!numpy_state.array_type.is_valid()) {
    const nb::module_ module = nb::module_::import_("numpy");
    numpy_state = {keep(module.attr("empty")), keep(module.attr("dtype")("float32")),
                   keep(module.attr("dtype")("int64")), keep(module.attr("ndarray"))};
  }
  return numpy_state;
}

void meet_torch(nb::handle module) {
  const nb::object tensor_type = module.attr("Tensor");
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0) {
    const auto* table = static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    if (table->version.major == dlpack::kMajorVersion && table->view_of_object != nullptr) torch_state.exchange = table;
  }
  if (!nb::cast<bool>(helper("is_forked_child")())) {
    TorchThreads::find_runtime(nb::str(module.attr("_C").attr("__file__")).c_str());
  }
  const char* threads = std::getenv("SAMEBITS_THREADS");
  torch_state.follows_its_thread_count = threads == nullptr || *threads == '\0';
  torch_state.get_num_threads = keep(module.attr("get_num_threads"));
  torch_state.is_neg = keep(tensor_type.attr("is_neg"));
  torch_state.increment_version = keep(module.attr("autograd").attr("graph").attr("increment_version"));
  torch_state.parameter_type = keep(module.attr("nn").attr("Parameter"));
  torch_state.tensor_type = keep(tensor_type);
}

// Never imports PyTorch: whoever holds a tensor has done so.
bool is_tensor(nb::handle object) {
  if (object.type().is(numpy().array_type)) return false;
  if (!torch_state.tensor_type.is_valid()) {
    const nb::object module = helper("torch_if_tensor")(object);
    if (module.is_none()) return false;
    meet_torch(module);
  }
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(torch_state.tensor_type.ptr())) != 0;
}

template <class Element>
bool has_format(const Py_buffer& buffer) {
  const std::string_view format = buffer.format;
  const bool native_order = format.size() == 1 || format.front() == '=';
  const bool same_kind =
      std::is_same_v<Element, float> ? format.back() == 'f' : format.back() == 'l' || format.back() == 'q';
  return native_order && same_kind && buffer.itemsize == sizeof(Element);
}

template <class Element>
bool open_buffer(nb::handle array, Memory& memory) {
  Py_buffer& buffer = memory.buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  if (!has_format<Element>(buffer)) {
    PyBuffer_Release(&buffer);
    return false;
  }
  memory.data = buffer.buf;
  for (int axis = 0; axis < buffer.ndim; ++axis) {
    memory.shape.push_back(buffer.shape[axis]);
    memory.byte_strides.push_back(buffer.strides[axis]);
  }
  return true;
}

// Inside torch.func.functionalize a tensor has no memory, and its address is its offset from null. Few real addresses
// are low enough to be an offset, so most calls are spared the question.
bool lacks_memory(nb::handle tensor, const dlpack::Tensor& view) {
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  if (address > kMaxElements * sizeof(std::int64_t)) return false;
  return address == 0 || address == nb::cast<std::uintptr_t>(tensor.attr("storage_offset")()) * (view.dtype.bits / 8);
}

template <class Element>
bool open_plain_tensor(nb::handle tensor, Memory& memory) {
  if (torch_state.exchange == nullptr) return false;
  if (!tensor.type().is(torch_state.tensor_type) && !tensor.type().is(torch_state.parameter_type)) return false;
  dlpack::Tensor view;
  if (torch_state.exchange->view_of_object(tensor.ptr(), &view) != 0) {
    PyErr_Clear();
    return false;
  }
  if (view.device.device_type != nb::device::cpu::value || view.dtype != nb::dtype<Element>() ||
      lacks_memory(tensor, view) || torch_state.is_neg(tensor).is(Py_True)) {
    return false;
  }
  memory.data = static_cast<char*>(view.data) + view.byte_offset;
  for (int axis = 0; axis < view.ndim; ++axis) {
    memory.shape.push_back(view.shape[axis]);
    memory.byte_strides.push_back(view.strides[axis] * std::int64_t{sizeof(Element)});
  }
  return true;
}

// The usual arrays are opened here. Python turns any other into a plain NumPy array, or says why it cannot.
template <class Element>
void open(const char* name, nb::handle array, bool for_writing, Memory& memory) {
  if (array.type().is(numpy().array_type) && open_buffer<Element>(array, memory)) return;
  if (is_tensor(array) && open_plain_tensor<Element>(array, memory)) return;
  if (!open_buffer<Element>(helper("as_numpy")(name, array, kTypeName<Element>, for_writing), memory)) {
    nb::raise_type_error("%s cannot be read as %s", name, kTypeName<Element>);
  }
}

nb::object to_tuple(const Shape& shape) {
  nb::object tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(shape.size())));
  if (!tuple.is_valid()) nb::raise_python_error();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SET_ITEM(tuple.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  }
  return tuple;
}

// A result that PyTorch owns, and frees on any thread without the GIL. One allocation holds the elements and, behind
// them, their description, because allocations are a large part of a tiny call.
template <class Element>
nb::object new_tensor(const Shape& shape, std::int64_t count, Memory& memory) {
  constexpr std::int64_t kWordBytes = sizeof(std::int64_t);
  // Up to here glibc serves a plain request from a cache; one aligned to 64 bytes adds a tenth to a tiny call.
  constexpr std::int64_t kMostTinyWords = 128;
  const auto rank = static_cast<std::int32_t>(shape.size());
  const std::int64_t element_words = (count * std::int64_t{sizeof(Element)} + kWordBytes - 1) / kWordBytes;
  const std::int64_t words =
      element_words + 2 * std::int64_t{rank} + std::int64_t{sizeof(dlpack::ManagedTensor)} / kWordBytes;
  const bool is_tiny = words <= kMostTinyWords;
  memory.data = is_tiny ? ::operator new(words* kWordBytes) : detail::allocate_elements(words, kWordBytes);
  memory.shape = shape;

  std::int64_t* extents = static_cast<std::int64_t*>(memory.data) + element_words;
  std::int64_t* strides = std::copy(shape.begin(), shape.end(), extents);
  std::int64_t stride = 1;
  for (std::size_t axis = rank; axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  auto* managed = new (strides + rank) dlpack::ManagedTensor;
  managed->tensor = {.data = memory.data,
                     .device = {nb::device::cpu::value, 0},
                     .ndim = rank,
                     .dtype = nb::dtype<Element>(),
                     .shape = extents,
                     .strides = strides};
  managed->deleter = [](dlpack::ManagedTensor* self) { detail::free_elements(self->tensor.data); };
  if (is_tiny) managed->deleter = [](dlpack::ManagedTensor* self) { ::operator delete(self->tensor.data); };
  void* tensor = nullptr;
  if (torch_state.exchange->object_from_managed(managed, &tensor) != 0) nb::raise_python_error();
  return nb::steal(static_cast<PyObject*>(tensor));
}

}  // namespace

nb::handle reference_marker() {
  static const nb::handle marker = keep(nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type))());
  return marker;
}

Run::Run(nb::handle first_array, nb::handle threads, nb::handle isa)
    : returns_tensors(is_tensor(first_array)), on_reference(isa.is(reference_marker())) {
  options.stopper = &signals_;
  if (on_reference) heartbeat_.emplace([this] { signals_.should_stop(); });
  if (!isa.is_none() && !on_reference) options.isa = parse_isa(to_text("isa", isa));
  if (!threads.is_none()) {
    const std::int64_t count = to_integer("threads", threads);
    if (count < 0 || count > kMaxThreads) {
      throw nb::value_error(
          nb::str("threads is {}; it must be from 1 to {}, or None").format(count, kMaxThreads).c_str());
    }
    options.threads = static_cast<int>(count);
  }
  if (!returns_tensors) return;
  const int team = nb::cast<int>(torch_state.get_num_threads());
  if (options.threads == 0) {
    options.threads = torch_state.follows_its_thread_count ? std::min(team, kMaxThreads) : default_threads();
  }
  if (options.threads <= team && TorchThreads::usable()) {
    torch_threads_ = TorchThreads(team);
    options.executor = &torch_threads_;
  }
}

template <class Element>
BasicInput<Element>::BasicInput(const Run& run, const char* name, nb::handle array) {
  open<Element>(name, array, false, memory_);
  data_ = static_cast<const Element*>(memory_.data);
  if (is_row_major<Element>(memory_.data, shape(), memory_.byte_strides)) return;
  const nb::gil_scoped_release released;
  copy_ = BasicTensor<Element>::uninitialized(shape());
  data_ = copy_.data();
  if constexpr (std::is_same_v<Element, float>) {
    if (!run.on_reference && copy_by_permute(memory_.data, memory_.byte_strides, copy_, run.options)) return;
  }
  copy_strided(static_cast<const char*>(memory_.data), shape(), memory_.byte_strides, 0, copy_.data());
}

template <class Element>
BasicOutput<Element>::BasicOutput(const Run& run, const Shape& shape, nb::handle out, const char* name) {
  const std::int64_t count = element_count(shape);
  if (out.is_none()) {
    if (run.returns_tensors && torch_state.exchange != nullptr && count > 0) {
      array_ = new_tensor<Element>(shape, count, memory_);
      return;
    }
    array_ = run.returns_tensors
                 ? helper("empty_tensor")(to_tuple(shape), kTypeName<Element>)
                 : numpy().empty(to_tuple(shape), std::is_same_v<Element, float> ? numpy().float32 : numpy().int64);
    open<Element>(name, array_, true, memory_);
    return;
  }
  array_ = nb::borrow(out);
  is_callers_tensor_ = is_tensor(out);
  open<Element>(name, out, true, memory_);
  const auto refuse = [&](const std::string& what) { throw nb::value_error((name + what).c_str()); };
  if (memory_.shape != shape) {
    refuse(" has shape " + to_string(memory_.shape) + "; the result has shape " + to_string(shape));
  }
  if (memory_.buffer.readonly != 0) refuse(" is read-only; it must be writable");
  if (!is_row_major<Element>(memory_.data, shape, memory_.byte_strides)) {
    refuse(" has strides of " + to_string(memory_.byte_strides) +
           " bytes; it must be contiguous, row-major and aligned");
  }
}

template <class Element>
nb::object BasicOutput<Element>::finish() {
  if (is_callers_tensor_) torch_state.increment_version(array_);
  return array_;
}

template class BasicInput<float>;
template class BasicInput<std::int64_t>;
template class BasicOutput<float>;
template class BasicOutput<std::int64_t>;

}  // namespace samebits::python
