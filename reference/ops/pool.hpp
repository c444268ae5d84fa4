// Pooling over the last two axes of a tensor of rank 2 or more. Any extent may be 0, the height and width included, as
// long as a window fits the padded plane. A result may hold at most 2^34 elements.
#pragma once

#include <type_traits>

#include "reference/ops/pool_sweeps.hpp"
#include "reference/ops/tensor.hpp"
#include "reference/ops/window.hpp"

namespace samebits::reference {

enum class NanRule { kPropagate, kIgnore };
enum class Divisor { kIncludePadding, kExcludePadding };

Extents pool_shape(const Extents& input_shape, const Window& window);

// Folds each window row from `pad`, then those lines from `pad`. Returns whatever bits operation(acc, x) makes.
template <class Element, class Operation>
TensorOf<Element> pool2d(const TensorOf<Element>& x, const Window& window, Operation operation,
                         const std::type_identity_t<Element>& pad, const Progress& progress = {}) {
  return pool_each_plane(x, pool_shape(x.shape, window), window, operation, pad, progress);
}

Tensor max_pool(const Tensor& x, const Window& window, NanRule nans = NanRule::kPropagate,
                const Progress& progress = {});

// For each maximum, its position within the plane: the first cell that holds it, or the last NaN; -1 if no cell does.
Indices max_pool_indices(const Tensor& x, const Window& window, NanRule nans = NanRule::kPropagate,
                         const Progress& progress = {});

Tensor average_pool(const Tensor& x, const Window& window, Divisor divisor = Divisor::kIncludePadding,
                    const Progress& progress = {});

// `indices` has dy's shape, whose leading extents are the input's. Each index is -1 or a position within the plane.
Tensor max_pool_gradient(const Tensor& dy, const Indices& indices, const Extents& input_shape);

Tensor average_pool_gradient(const Tensor& dy, const Extents& input_shape, const Window& window,
                             Divisor divisor = Divisor::kIncludePadding, const Progress& progress = {});

}  // namespace samebits::reference
