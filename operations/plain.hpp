// A call as the reference sees it. The library and the reference know nothing of each other's types, so every tensor
// is copied on its way in and out.
#pragma once

#include <optional>

#include "operations/call.hpp"
#include "reference/ops/tensor.hpp"

namespace samebits::operations {

template <class Element>
reference::TensorOf<Element> to_plain(const BasicView<const Element>& view) {
  if (!view.is_contiguous()) return to_plain<Element>(BasicTensor<Element>(view));
  return {view.shape().to_vector(), {view.values().begin(), view.values().end()}};
}

class Plain {
 public:
  explicit Plain(const Call& whole) : call(whole) {}

  template <class Element>
  reference::TensorOf<Element> operator[](const Input<Element>& input) const {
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
  void put(const Output<Element>& output, const reference::TensorOf<Element>& result) const {
    const BasicView<Element>& view = call[output];
    require_shape(output, view.shape(), result.shape);
    std::copy(result.values.begin(), result.values.end(), view.values().begin());
  }

  const Call& call;

 private:
  static void require_shape(const OutputInfo& output, const Shape& given, const Shape& computed);
};

}  // namespace samebits::operations
