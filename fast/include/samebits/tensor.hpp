#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "samebits/export.hpp"
#include "samebits/shape.hpp"

namespace samebits {

/// Support for the templates of the public headers. Not part of the interface.
namespace detail {
SAMEBITS_API void* allocate_elements(std::int64_t count, std::size_t element_bytes);
SAMEBITS_API void free_elements(void* elements) noexcept;
SAMEBITS_API void require_value_count(const Shape& shape, std::size_t value_count);
}  // namespace detail

/// A contiguous row-major tensor in memory that someone else owns. It needs only its element type's alignment.
template <class Element>
class BasicView {
 public:
  /// The `element_count(shape)` elements that start at `data`.
  BasicView(Element* data, const Shape& shape) noexcept : data_(data), shape_(shape) {}
  /// `values` under this shape. Throws Error if their number does not fit it.
  BasicView(std::span<Element> values, const Shape& shape) : data_(values.data()), shape_(shape) {
    detail::require_value_count(shape, values.size());
  }
  /// A read-only view of a writable one.
  template <class Writable>
  requires std::is_same_v<const Writable, Element> BasicView(const BasicView<Writable>& other)
  noexcept : data_(other.data()), shape_(other.shape()) {}

  /// The first element.
  Element* data() const noexcept { return data_; }
  /// The extents.
  const Shape& shape() const noexcept { return shape_; }
  /// The number of elements.
  std::int64_t size() const { return element_count(shape_); }
  /// All elements in row-major order.
  std::span<Element> values() const { return {data_, static_cast<std::size_t>(size())}; }

 private:
  Element* data_;
  Shape shape_;
};

/// A contiguous row-major tensor that owns its elements, aligned to 64 bytes. Copies are deep.
template <class Element>
class BasicTensor {
 public:
  /// A tensor of shape `[0]`.
  BasicTensor() noexcept = default;
  /// A tensor of this shape with every element equal to `fill`.
  explicit BasicTensor(const Shape& shape, const Element& fill = Element()) {
    create(shape, [&](Element* first, std::int64_t count) { std::uninitialized_fill_n(first, count, fill); });
  }
  /// A copy of what `view` shows.
  explicit BasicTensor(const BasicView<const Element>& view) {
    create(view.shape(),
           [&](Element* first, std::int64_t count) { std::uninitialized_copy_n(view.data(), count, first); });
  }
  /// A tensor of this shape that holds `values` in row-major order. Throws Error if their number does not fit.
  static BasicTensor of(const Shape& shape, std::initializer_list<Element> values) {
    return BasicTensor(BasicView<const Element>(std::span(values.begin(), values.size()), shape));
  }
  /// A tensor whose elements are default-initialised, which leaves numbers unset: for use as an output.
  static BasicTensor uninitialized(const Shape& shape) {
    BasicTensor tensor;
    tensor.create(shape,
                  [](Element* first, std::int64_t count) { std::uninitialized_default_construct_n(first, count); });
    return tensor;
  }

  /// A deep copy.
  BasicTensor(const BasicTensor& other) : BasicTensor(other.view()) {}
  /// Takes the elements and leaves `other` with shape `[0]`.
  BasicTensor(BasicTensor&& other) noexcept { swap(other); }
  /// Copies or takes the elements of `other`.
  BasicTensor& operator=(BasicTensor other) noexcept {
    swap(other);
    return *this;
  }
  /// Frees the elements.
  ~BasicTensor() { std::destroy_n(data(), size_); }

  /// The first element.
  Element* data() noexcept { return elements_.get(); }
  /// The first element.
  const Element* data() const noexcept { return elements_.get(); }
  /// The extents.
  const Shape& shape() const noexcept { return shape_; }
  /// The number of elements.
  std::int64_t size() const noexcept { return size_; }
  /// All elements in row-major order.
  std::span<Element> values() noexcept { return {data(), static_cast<std::size_t>(size_)}; }
  /// All elements in row-major order.
  std::span<const Element> values() const noexcept { return {data(), static_cast<std::size_t>(size_)}; }
  /// A writable view, valid while the tensor keeps its elements.
  BasicView<Element> view() noexcept { return {data(), shape_}; }
  /// A read-only view, valid while the tensor keeps its elements.
  BasicView<const Element> view() const noexcept { return {data(), shape_}; }
  /// Lets a tensor be passed as an output.
  operator BasicView<Element>() & noexcept { return view(); }
  /// Lets a tensor be passed as an input.
  operator BasicView<const Element>() const& noexcept { return view(); }

 private:
  static_assert(alignof(Element) <= 64);
  struct Free {
    void operator()(Element* elements) const noexcept { detail::free_elements(elements); }
  };

  template <class Construct>
  void create(const Shape& shape, Construct construct) {
    const std::int64_t count = element_count(shape);
    elements_.reset(static_cast<Element*>(detail::allocate_elements(count, sizeof(Element))));
    construct(data(), count);
    shape_ = shape;
    size_ = count;
  }

  void swap(BasicTensor& other) noexcept {
    std::swap(elements_, other.elements_);
    std::swap(size_, other.size_);
    std::swap(shape_, other.shape_);
  }

  std::unique_ptr<Element, Free> elements_;
  std::int64_t size_ = 0;
  Shape shape_{0};
};

/// A float32 input.
using ConstView = BasicView<const float>;
/// A float32 output.
using View = BasicView<float>;
/// A float32 tensor that owns its elements.
using Tensor = BasicTensor<float>;

/// An input of positions, such as max pooling's indices.
using ConstIndexView = BasicView<const std::int64_t>;
/// An output of positions.
using IndexView = BasicView<std::int64_t>;
/// A tensor of positions that owns its elements.
using IndexTensor = BasicTensor<std::int64_t>;

}  // namespace samebits
