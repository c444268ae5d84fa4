// Copies between the library's types and the reference's, which know nothing of each other.
#pragma once

#include "reference/ops/tensor.hpp"
#include "reference/ops/window.hpp"
#include "samebits/tensor.hpp"
#include "samebits/window.hpp"

namespace samebits::cli {

template <class Element>
reference::TensorOf<Element> plain(const BasicView<const Element>& view) {
  return {view.shape().to_vector(), {view.values().begin(), view.values().end()}};
}

inline std::optional<reference::Tensor> plain(const std::optional<ConstView>& view) {
  return view ? std::optional(plain(*view)) : std::nullopt;
}

inline reference::Window plain(const PoolWindow& window) {
  const Size2 stride = window.stride.value_or(window.kernel);
  return {{window.kernel.height, stride.height, window.dilation.height, window.padding.top, window.padding.bottom},
          {window.kernel.width, stride.width, window.dilation.width, window.padding.left, window.padding.right},
          window.ceil_mode};
}

inline reference::Window plain(const ConvWindow& window, Size2 kernel = 1) {
  return plain(PoolWindow{kernel, window.stride, window.padding, window.dilation});
}

template <class Element>
BasicTensor<Element> from_plain(const reference::TensorOf<Element>& tensor) {
  return BasicTensor<Element>(BasicView<const Element>(std::span(tensor.values), tensor.shape));
}

}  // namespace samebits::cli
