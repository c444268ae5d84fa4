#include "python/src/torch.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <new>

#include "python/src/helpers.hpp"
#include "python/src/torch_threads.hpp"

namespace samebits::python::torch {
namespace {

// A query of PyTorch's stable C interface. Its handle is the address of a pointer to the tensor's implementation.
using StorageQuery = std::int32_t (*)(void* handle, std::int64_t* answer);

// Filled at first use, under the GIL. Filling may let another thread in, so `tensor_type`, which marks it as ready, is
// set last; a function static could deadlock there.
struct State {
  const dlpack::Exchange* exchange = nullptr;
  StorageQuery storage_bytes = nullptr, storage_offset = nullptr;
  nb::handle get_num_threads, is_neg, increment_version, implementation_name, parameter_type, tensor_type;
  nb::handle requires_grad_name, is_grad_enabled, is_key_excluded, autograd_key;
  bool sets_our_thread_count = true;
} state;

// Asking Python for a tensor's storage would add a third to a tiny call.
bool find_storage_queries(const char* library) {
  void* const loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (loaded == nullptr) return false;
  state.storage_bytes = reinterpret_cast<StorageQuery>(dlsym(loaded, "aoti_torch_get_storage_size"));
  state.storage_offset = reinterpret_cast<StorageQuery>(dlsym(loaded, "aoti_torch_get_storage_offset"));
  return state.storage_bytes != nullptr && state.storage_offset != nullptr;
}

void meet(nb::handle module) {
  const nb::object tensor_type = module.attr("Tensor");
  const nb::str library(module.attr("_C").attr("__file__"));
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0 && find_storage_queries(library.c_str())) {
    const auto* table = static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    if (table->version.major == dlpack::kMajorVersion && table->view_of_object != nullptr) state.exchange = table;
  }
  if (!nb::cast<bool>(helper("is_forked_child")())) TorchThreads::find_runtime(library.c_str());
  const char* threads = std::getenv("SAMEBITS_THREADS");
  state.sets_our_thread_count = threads == nullptr || *threads == '\0';
  state.get_num_threads = keep(module.attr("get_num_threads"));
  state.is_neg = keep(tensor_type.attr("is_neg"));
  state.increment_version = keep(module.attr("autograd").attr("graph").attr("increment_version"));
  state.implementation_name = PyUnicode_InternFromString("_cdata");
  state.requires_grad_name = PyUnicode_InternFromString("requires_grad");
  state.is_grad_enabled = keep(module.attr("is_grad_enabled"));
  state.is_key_excluded = keep(module.attr("_C").attr("_dispatch_tls_is_dispatch_key_excluded"));
  state.autograd_key = keep(module.attr("_C").attr("DispatchKey").attr("AutogradFunctionality"));
  state.parameter_type = keep(module.attr("nn").attr("Parameter"));
  state.tensor_type = keep(tensor_type);
}

nb::dlpack::dtype dtype_of(operations::ElementType type) {
  return operations::with_element(type, []<class Element>(Element) { return nb::dtype<Element>(); });
}

// Inside torch.func.functionalize a tensor has no memory, and its address is its offset from null. Few real addresses
// are low enough to be an offset, so most calls are spared the question.
bool lacks_memory(nb::handle tensor, const dlpack::Tensor& view) {
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  if (address > kMaxElements * sizeof(std::int64_t)) return false;
  return address == 0 || address == nb::cast<std::uintptr_t>(tensor.attr("storage_offset")()) * (view.dtype.bits / 8);
}

}  // namespace

bool is_tensor(nb::handle object) {
  if (!state.tensor_type.is_valid()) {
    const nb::object module = helper("torch_if_tensor")(object);
    if (module.is_none()) return false;
    meet(module);
  }
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(state.tensor_type.ptr())) != 0;
}

int thread_count() { return nb::cast<int>(state.get_num_threads()); }

bool sets_our_thread_count() { return state.sets_our_thread_count; }

bool describe(nb::handle tensor, operations::ElementType type, dlpack::Tensor& view) {
  if (state.exchange == nullptr) return false;
  if (!tensor.type().is(state.tensor_type) && !tensor.type().is(state.parameter_type)) return false;
  if (state.exchange->view_of_object(tensor.ptr(), &view) != 0) {
    PyErr_Clear();
    return false;
  }
  return view.device.device_type == nb::device::cpu::value && view.dtype == dtype_of(type) &&
         !lacks_memory(tensor, view) && !state.is_neg(tensor).is(Py_True);
}

std::int64_t stored_bytes(nb::handle tensor, std::int64_t element_bytes) {
  void* implementation = PyLong_AsVoidPtr(nb::getattr(tensor, state.implementation_name).ptr());
  if (implementation == nullptr) nb::raise_python_error();
  std::int64_t bytes = 0;
  std::int64_t offset = 0;
  if (state.storage_bytes(&implementation, &bytes) != 0 || state.storage_offset(&implementation, &offset) != 0)
    return 0;
  return bytes - offset * element_bytes;
}

// PyTorch owns the result, and frees it on any thread without the GIL. One allocation holds the elements and, behind
// them, their description, because allocations are a large part of a tiny call.
nb::object new_tensor(operations::ElementType type, const Shape& shape, void*& data) {
  constexpr std::int64_t kWordBytes = sizeof(std::int64_t);
  // Up to here glibc serves a plain request from a cache; one aligned to 64 bytes adds a tenth to a tiny call.
  constexpr std::int64_t kMostTinyWords = 128;
  const std::int64_t bytes = element_count(shape) * operations::element_bytes(type);
  if (state.exchange == nullptr || bytes == 0) return {};
  const auto rank = static_cast<std::int32_t>(shape.size());
  const std::int64_t element_words = (bytes + kWordBytes - 1) / kWordBytes;
  const std::int64_t words =
      element_words + 2 * std::int64_t{rank} + std::int64_t{sizeof(dlpack::ManagedTensor)} / kWordBytes;
  const bool is_tiny = words <= kMostTinyWords;
  data = is_tiny ? ::operator new(words* kWordBytes) : detail::allocate_elements(words, kWordBytes);

  std::int64_t* extents = static_cast<std::int64_t*>(data) + element_words;
  std::int64_t* strides = std::copy(shape.begin(), shape.end(), extents);
  std::int64_t stride = 1;
  for (std::size_t axis = rank; axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  auto* managed = new (strides + rank) dlpack::ManagedTensor;
  managed->tensor = {.data = data,
                     .device = {nb::device::cpu::value, 0},
                     .ndim = rank,
                     .dtype = dtype_of(type),
                     .shape = extents,
                     .strides = strides};
  managed->deleter = [](dlpack::ManagedTensor* self) { detail::free_elements(self->tensor.data); };
  if (is_tiny) managed->deleter = [](dlpack::ManagedTensor* self) { ::operator delete(self->tensor.data); };
  void* tensor = nullptr;
  if (state.exchange->object_from_managed(managed, &tensor) != 0) nb::raise_python_error();
  return nb::steal(static_cast<PyObject*>(tensor));
}

bool is_recorded(nb::handle tensor) {
  return nb::getattr(tensor, state.requires_grad_name).is(Py_True) && state.is_grad_enabled().is(Py_True) &&
         state.is_key_excluded(state.autograd_key).is(Py_False);
}

void note_write(nb::handle tensor) { state.increment_version(tensor); }

}  // namespace samebits::python::torch
