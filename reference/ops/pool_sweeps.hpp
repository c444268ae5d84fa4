#pragma once

#include "reference/ops/tensor.hpp"
#include "reference/ops/window.hpp"

namespace samebits::reference {

template <class Element, class Operation>
TensorOf<Element> pool_each_plane(const TensorOf<Element>& x, const Extents& output_shape, const Window& window,
                                  Operation operation, const Element& pad, const Progress& progress);

}  // namespace samebits::reference
