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
SAMEBITS_API Strides row_major_strides(const Shape& shape);
// Checks `strides`, and returns none if they are the row-major ones.
SAMEBITS_API Strides stored_strides(const Shape& shape, const Strides& strides);
SAMEBITS_API Dims permuted_dims(const Shape& shape, const Dims& dims, const Axes& axes);
SAMEBITS_API Axes transposing_axes(const Shape& shape);
SAMEBITS_API Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target);
[[noreturn]] SAMEBITS_API void refuse_values(const Strides& strides);
}  // namespace detail

/// A tensor in memory that someone else owns. It needs only its element type's alignment.
///
/// A view is contiguous and row-major unless it is given strides. Every operation takes a strided view as an input, and
/// returns the bits that it would for a contiguous copy. An output must be contiguous.
template <class Element>
class BasicView {
 public:
  /// The `element_count(shape)` elements that start at `data`.
  BasicView(Element* data, const Shape& shape) noexcept : data_(data), shape_(shape) {}
  /// Element `(i, j, ...)` is `data[i * strides[0] + j * strides[1] + ...]`. Throws Error unless there is one stride
  /// for each axis, and all elements lie within `kMaxElements` of each other.
  BasicView(Element* data, const Shape& shape, const Strides& strides)
      : data_(data), shape_(shape), strides_(detail::stored_strides(shape, strides)) {}
  /// `values` under this shape. Throws Error if their number does not fit it.
  BasicView(std::span<Element> values, const Shape& shape) : data_(values.data()), shape_(shape) {
    detail::require_value_count(shape, values.size());
  }
  /// A read-only view of a writable one.
  template <class Writable>
  requires std::is_same_v<const Writable, Element> BasicView(const BasicView<Writable>& other)
  noexcept : data_(other.data_), shape_(other.shape_), strides_(other.strides_) {}

  /// The first element.
  Element* data() const noexcept { return data_; }
  /// The extents.
  const Shape& shape() const noexcept { return shape_; }
  /// Whether the elements follow each other in row-major order.
  bool is_contiguous() const noexcept { return strides_.empty(); }
  /// The stride of each axis, in elements.
  Strides strides() const { return is_contiguous() ? detail::row_major_strides(shape_) : strides_; }
  /// The number of elements.
  std::int64_t size() const { return element_count(shape_); }
  /// All elements in row-major order. Throws Error unless the view is contiguous.
  std::span<Element> values() const {
    if (!is_contiguous()) detail::refuse_values(strides_);
    return {data_, static_cast<std::size_t>(size())};
  }

  /// The same memory, where axis `i` is this view's axis `axes[i]`. Throws Error unless `axes` names each axis once.
  BasicView permuted(const Axes& axes) const {
    return {data_, detail::permuted_dims(shape_, shape_, axes), detail::permuted_dims(shape_, strides(), axes)};
  }
  /// The same memory with the last two axes swapped. Throws Error if there are fewer.
  BasicView transposed() const { return permuted(detail::transposing_axes(shape_)); }
  /// The same memory, repeated along new leading axes and along axes of extent 1. Throws Error if `shape` differs in
  /// any other way.
  BasicView broadcast_to(const Shape& shape) const {
    return {data_, shape, detail::broadcast_strides(shape_, strides(), shape)};
  }

 private:
  template <class>
  friend class BasicView;

  Element* data_;
  Shape shape_;
  Strides strides_;  // None if it is contiguous.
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
    create(view.shape(), [&](Element* first, std::int64_t count) {
      if (!view.is_contiguous()) return copy_strided(view, first, count);
      std::uninitialized_copy_n(view.data(), count, first);
    });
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

  static void copy_strided(const BasicView<const Element>& view, Element* first, std::int64_t count) {
    const Strides strides = view.strides();
    std::int64_t built = 0;
    try {
      for (; built < count; ++built) {
        std::int64_t offset = 0;
        std::int64_t rest = built;
        for (std::size_t axis = strides.size(); axis-- > 0; rest /= view.shape()[axis]) {
          offset += rest % view.shape()[axis] * strides[axis];
        }
        std::construct_at(first + built, view.data()[offset]);
      }
    } catch (...) {
      std::destroy_n(first, built);
      throw;
    }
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

/// An input of truths, such as a mask.
using ConstMaskView = BasicView<const bool>;
/// An output of truths.
using MaskView = BasicView<bool>;
/// A tensor of truths that owns its elements.
using MaskTensor = BasicTensor<bool>;

}  // namespace samebits
