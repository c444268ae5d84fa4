#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <variant>

#include "samebits/tensor.hpp"

// Tensors whose element type is known only when the program runs, as a model's inputs and outputs are.
namespace samebits {

/// The element types of a model's tensors.
enum class DataType {
  float32,  ///< `float`.
  int32,    ///< `std::int32_t`.
  int64,    ///< `std::int64_t`.
  boolean,  ///< `bool`.
};

/// NumPy's name: `float32`, `int32`, `int64` or `bool`.
std::string_view to_string(DataType type) noexcept;

namespace detail {
[[noreturn]] void refuse_element_type(DataType held);
}  // namespace detail

/// A read-only view of any of those types.
class ArrayView {
 public:
  /// The memory of a typed view, with its strides.
  template <class Element>
  ArrayView(const BasicView<Element>& view) : view_(BasicView<const Element>(view)) {}
  /// The memory of a typed tensor.
  template <class Element>
  ArrayView(const BasicTensor<Element>& tensor) : view_(tensor.view()) {}

  /// The element type.
  DataType type() const noexcept { return static_cast<DataType>(view_.index()); }
  /// Calls `function` with the typed view.
  template <class Function>
  decltype(auto) visit(const Function& function) const {
    return std::visit(function, view_);
  }
  /// The extents.
  Shape shape() const {
    return visit([](const auto& view) { return view.shape(); });
  }

 private:
  std::variant<ConstView, BasicView<const std::int32_t>, ConstIndexView, ConstMaskView> view_;
};

/// A tensor of any of those types that owns its elements.
class Array {
 public:
  /// Takes a typed tensor.
  template <class Element>
  Array(BasicTensor<Element> tensor) : tensor_(std::move(tensor)) {}

  /// A view, valid while the array keeps its elements.
  ArrayView view() const {
    return std::visit([](const auto& tensor) { return ArrayView(tensor); }, tensor_);
  }
  /// Lets an array be passed as an input.
  operator ArrayView() const { return view(); }
  /// The element type.
  DataType type() const noexcept { return static_cast<DataType>(tensor_.index()); }
  /// The extents.
  Shape shape() const { return view().shape(); }
  /// The typed tensor. Throws Error if the elements are of another type.
  template <class Element>
  const BasicTensor<Element>& as() const {
    if (!std::holds_alternative<BasicTensor<Element>>(tensor_)) detail::refuse_element_type(type());
    return std::get<BasicTensor<Element>>(tensor_);
  }

 private:
  std::variant<Tensor, BasicTensor<std::int32_t>, IndexTensor, MaskTensor> tensor_;
};

}  // namespace samebits
