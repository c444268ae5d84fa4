// Views and tensors whose element type is chosen at run time.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>

#include "samebits/tensor.hpp"

namespace samebits::operations {

enum class ElementType { float32, int64, boolean };

// NumPy's name: "float32", "int64" or "bool".
std::string_view name_of(ElementType type);

template <class Element>
inline constexpr ElementType kTypeOf = std::is_same_v<const Element, const float>          ? ElementType::float32
                                       : std::is_same_v<const Element, const std::int64_t> ? ElementType::int64
                                                                                           : ElementType::boolean;

// Calls `function` with a zero of the C++ type.
template <class Function>
decltype(auto) with_element(ElementType type, const Function& function) {
  if (type == ElementType::float32) return function(float{});
  if (type == ElementType::int64) return function(std::int64_t{});
  return function(bool{});
}

inline std::int64_t element_bytes(ElementType type) {
  return with_element(type, [](auto zero) { return sizeof zero; });
}

// The state of a variant that holds nothing. With std::monostate, GCC would clear the variant's whole storage.
struct Absent {
  Absent() noexcept {}
};

// A view of any element type, or of nothing. `Void` is `const void` for an input and `void` for an output.
template <class Void>
class BasicAnyView {
 public:
  template <class Element>
  using Typed = BasicView<std::conditional_t<std::is_const_v<Void>, const Element, Element>>;

  BasicAnyView() noexcept {}
  template <class Element>
  BasicAnyView(const BasicView<Element>& view) noexcept
      : view_(std::in_place_type<Typed<std::remove_const_t<Element>>>, view) {}
  // `layout` is a shape, and perhaps strides.
  template <class... Layout>
  BasicAnyView(ElementType type, Void* data, const Layout&... layout) {
    assign(type, data, layout...);
  }

  // As that constructor, without the copy that assigning its result would make.
  template <class... Layout>
  void assign(ElementType type, Void* data, const Layout&... layout) {
    with_element(type, [&]<class Element>(Element) {
      using Pointer = decltype(std::declval<Typed<Element>>().data());
      std::construct_at(&view_, std::in_place_type<Typed<Element>>, static_cast<Pointer>(data), layout...);
    });
  }

  explicit operator bool() const noexcept { return view_.index() != 0; }
  // Null unless the view has this element type.
  template <class Element>
  const Typed<Element>* get_if() const noexcept {
    return std::get_if<Typed<Element>>(&view_);
  }

  // The rest need a view of something.
  ElementType type() const noexcept { return static_cast<ElementType>(view_.index() - 1); }
  // Calls `function` with the typed view.
  template <class Function>
  decltype(auto) visit(const Function& function) const {
    return with_element(
        type(), [&]<class Element>(Element) -> decltype(auto) { return function(std::get<Typed<Element>>(view_)); });
  }
  Void* data() const {
    return visit([](const auto& view) -> Void* { return view.data(); });
  }
  const Shape& shape() const {
    return visit([](const auto& view) -> const Shape& { return view.shape(); });
  }
  std::int64_t size() const { return element_count(shape()); }
  // Little-endian and row-major. Throws Error unless the view is contiguous.
  std::string_view bytes() const {
    return visit([](const auto& view) {
      return std::string_view(reinterpret_cast<const char*>(view.data()), view.values().size_bytes());
    });
  }

 private:
  std::variant<Absent, Typed<float>, Typed<std::int64_t>, Typed<bool>> view_;  // In the order of ElementType.
};

using AnyConstView = BasicAnyView<const void>;
using AnyView = BasicAnyView<void>;

// A contiguous tensor of any element type that owns its elements. Moving it leaves them where they are.
class AnyTensor {
 public:
  // The numbers are ones that no operation returns, so a cell that is left unwritten shows.
  static AnyTensor blank(ElementType type, const Shape& shape);

  template <class Element>
  AnyTensor(BasicTensor<Element> tensor) : tensor_(std::move(tensor)) {}
  // A copy of what `view` shows.
  explicit AnyTensor(const AnyConstView& view);

  AnyConstView view() const;
  AnyView writable();

 private:
  std::variant<Tensor, IndexTensor, BasicTensor<bool>> tensor_;
};

// Both have the same type and shape, and `to` is contiguous.
void copy_elements(const AnyConstView& from, const AnyView& to);

}  // namespace samebits::operations
