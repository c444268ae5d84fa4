#include "python/src/arrays.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "python/src/helpers.hpp"
#include "python/src/torch.hpp"

namespace samebits::python {
namespace {

using operations::element_bytes;

struct NumPy {
  nb::handle empty, dtypes[3], array_type;  // The dtypes are in the order of ElementType.
} numpy_state;

// Importing may let another thread in, so a function static could deadlock here.
const NumPy& numpy() {
  if (!numpy_state.array_type.is_valid()) {
    const nb::module_ module = nb::module_::import_("numpy");
    const auto dtype = [&](ElementType type) { return keep(module.attr("dtype")(name_of(type))); };
    numpy_state = {keep(module.attr("empty")),
                   {dtype(ElementType::float32), dtype(ElementType::int64), dtype(ElementType::boolean)},
                   keep(module.attr("ndarray"))};
  }
  return numpy_state;
}

bool has_format(const Py_buffer& buffer, ElementType type) {
  constexpr std::string_view kCodes[] = {"f", "lq", "?"};
  const std::string_view format = buffer.format;
  return (format.size() == 1 || format.front() == '=') && buffer.itemsize == element_bytes(type) &&
         kCodes[static_cast<int>(type)].find(format.back()) != std::string_view::npos;
}

nb::object to_tuple(const Shape& shape) {
  nb::object tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(shape.size())));
  if (!tuple.is_valid()) nb::raise_python_error();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SET_ITEM(tuple.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  }
  return tuple;
}

bool is_empty(const Shape& shape) { return std::find(shape.begin(), shape.end(), 0) != shape.end(); }

// Copies the axes from `axis` on, and returns the end of what it wrote.
template <class Element>
Element* copy_strided(const char* source, const Shape& shape, const Dims& byte_strides, std::size_t axis,
                      Element* target) {
  const std::int64_t count = axis < shape.size() ? shape[axis] : 1;
  const std::int64_t stride = axis < shape.size() ? byte_strides[axis] : 0;
  for (std::int64_t index = 0; index < count; ++index) {
    if (axis + 1 < shape.size()) {
      target = copy_strided(source + index * stride, shape, byte_strides, axis + 1, target);
    } else {
      std::memcpy(target++, source + index * stride, sizeof(Element));
    }
  }
  return target;
}

}  // namespace

bool is_tensor(nb::handle object) { return !object.type().is(numpy().array_type) && torch::is_tensor(object); }

bool Array::open_buffer(nb::handle array) {
  if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  if (!has_format(buffer_, type_)) {
    PyBuffer_Release(&buffer_);
    return false;
  }
  data_ = static_cast<char*>(buffer_.buf);
  for (int axis = 0; axis < buffer_.ndim; ++axis) {
    shape_.push_back(buffer_.shape[axis]);
    byte_strides_.push_back(buffer_.strides[axis]);
  }
  return true;
}

bool Array::open_plain_tensor(nb::handle tensor) {
  dlpack::Tensor view;
  if (!torch::describe(tensor, type_, view)) return false;
  const std::int64_t size = element_bytes(type_);
  data_ = static_cast<char*>(view.data) + view.byte_offset;
  for (int axis = 0; axis < view.ndim; ++axis) {
    shape_.push_back(view.shape[axis]);
    byte_strides_.push_back(view.strides[axis] * size);
  }
  if (is_empty(shape_) || byte_range().second <= torch::stored_bytes(tensor, size)) return true;
  shape_ = byte_strides_ = {};
  return false;
}

// The usual arrays are opened here. Python turns any other into a plain NumPy array, or says why it cannot.
void Array::open(std::string_view name, nb::handle array, bool for_writing) {
  if (array.type().is(numpy().array_type) ? open_buffer(array) : torch::is_tensor(array) && open_plain_tensor(array)) {
    return;
  }
  if (!open_buffer(helper("as_numpy")(name, array, name_of(type_), for_writing))) {
    throw nb::type_error(nb::str("{} cannot be read as {}").format(name, name_of(type_)).c_str());
  }
}

bool Array::is_aligned() const {
  auto bits = reinterpret_cast<std::uintptr_t>(data_);
  for (const std::int64_t stride : byte_strides_) bits |= stride;
  return (bits & (element_bytes(type_) - 1)) == 0;
}

bool Array::is_row_major() const {
  if (is_empty(shape_)) return true;
  const std::int64_t size = element_bytes(type_);
  std::int64_t expected = size;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    if (shape_[axis] != 1 && byte_strides_[axis] != expected) return false;
    expected *= shape_[axis];
  }
  return (reinterpret_cast<std::uintptr_t>(data_) & (size - 1)) == 0;
}

std::pair<std::int64_t, std::int64_t> Array::byte_range() const {
  std::pair<std::int64_t, std::int64_t> range{0, element_bytes(type_)};
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    (byte_strides_[axis] < 0 ? range.first : range.second) += (shape_[axis] - 1) * byte_strides_[axis];
  }
  return range;
}

void Array::read_from_copy(operations::AnyConstView& view) {
  const nb::gil_scoped_release released;
  operations::with_element(type_, [&]<class Element>(Element) {
    auto copy = BasicTensor<Element>::uninitialized(shape_);
    copy_strided(data_, shape_, byte_strides_, 0, copy.data());
    copy_ = std::make_unique<operations::AnyTensor>(std::move(copy));
  });
  view = copy_->view();
}

void Array::open_input(std::string_view name, nb::handle array, ElementType type, operations::AnyConstView& view) {
  type_ = type;
  open(name, array, false);
  if (is_row_major()) return view.assign(type, data_, shape_);
  if (!is_aligned()) return read_from_copy(view);
  Strides strides;
  for (const std::int64_t stride : byte_strides_) strides.push_back(stride / element_bytes(type));
  view.assign(type, data_, shape_, strides);
}

void Array::hold(float number, operations::AnyConstView& view) {
  number_ = number;
  data_ = reinterpret_cast<char*>(&number_);
  view.assign(type_, data_, shape_);
}

void Array::part_from(const Array& output, operations::AnyConstView& view) {
  if (copy_ || is_row_major() || is_empty(output.shape_)) return;
  const auto [first, end] = byte_range();
  if (std::less()(data_ + first, output.data_ + output.byte_range().second) && std::less()(output.data_, data_ + end)) {
    read_from_copy(view);
  }
}

void Array::open_output(std::string_view name, nb::handle array, ElementType type, operations::AnyView& view) {
  type_ = type;
  result_ = nb::borrow(array);
  is_callers_tensor_ = is_tensor(array);
  open(name, array, true);
  const auto refuse = [&](const std::string& what) { throw nb::value_error((std::string(name) + what).c_str()); };
  if (buffer_.obj != nullptr && buffer_.readonly != 0) refuse(" is read-only; it must be writable");
  if (!is_row_major()) {
    refuse(" has strides of " + to_string(byte_strides_) + " bytes; it must be contiguous, row-major and aligned");
  }
  view.assign(type, data_, shape_);
}

void Array::create(bool as_tensor, ElementType type, const Shape& shape, operations::AnyView& view) {
  type_ = type;
  void* data = nullptr;
  if (as_tensor) result_ = torch::new_tensor(type, shape, data);
  if (!result_.is_valid()) {
    element_count(shape);  // Refuses a shape past the limits, with our own message.
    result_ = as_tensor ? helper("empty_tensor")(to_tuple(shape), name_of(type))
                        : numpy().empty(to_tuple(shape), numpy().dtypes[static_cast<int>(type)]);
    open("the result", result_, true);
    data = data_;
  }
  view.assign(type, data, shape);
}

nb::object Array::finish() {
  if (is_callers_tensor_) torch::note_write(result_);
  return std::move(result_);
}

}  // namespace samebits::python
