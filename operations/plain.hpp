// A call as the reference sees it. The library and the reference know nothing of each other's types, so every tensor
// is copied on its way in and out.
#pragma once

#include <algorithm>
#include <optional>

#include "operations/call.hpp"
#include "reference/ops/tensor.hpp"

namespace samebits::operations {

template <class Element>
using PlainTensor = reference::TensorOf<std::conditional_t<std::is_same_v<Element, float>, reference::Real, Element>>;

template <class Element>
PlainTensor<Element> to_plain(const BasicView<const Element>& view) {
  if (!view.is_contiguous()) return to_plain<Element>(BasicTensor<Element>(view));
  return {view.shape().to_vector(), {view.values().begin(), view.values().end()}};
}

class Plain {
 public:
  explicit Plain(const Call& whole) : call(whole) {}

  template <class Element>
  PlainTensor<Element> operator[](const Input<Element>& input) const {
    return to_plain(call[input]);
  }
  reference::Extents operator[](const Attribute<Dims>& attribute) const { return call[attribute].to_vector(); }
  template <class Type>
  Type operator[](const Attribute<Type>& attribute) const {
    return call[attribute];
  }
  template <class Parameter>
  auto find(const Parameter& parameter) const {
    return call.has(parameter) ? std::optional((*this)[parameter]) : std::nullopt;
  }

  // Stores a result. Its shape must be the one that the shape rule gave.
  template <class Element>
  void put(const Output<Element>& output, const PlainTensor<Element>& result) const {
    const BasicView<Element>& view = call[output];
    require_shape(output, view.shape(), result.shape);
    std::ranges::transform(result.values, view.values().begin(),
                           [](auto value) { return static_cast<Element>(value); });
  }

  const Call& call;

 private:
  static void require_shape(const OutputInfo& output, const Shape& given, const Shape& computed);
};

}  // namespace samebits::operations
