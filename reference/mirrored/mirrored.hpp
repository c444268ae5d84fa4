// The documents' own operations, run through the mirror. Each has the arguments and the rules of its namesake in
// reference/ops, and must give its bits. None falls back on a plain loop: what the mirror cannot run is Rejected.
#pragma once

#include <cstdint>

#include "reference/mirrored/progress.hpp"
#include "reference/ops/pool.hpp"
#include "reference/ops/sum.hpp"

namespace samebits::reference::mirrored {

// The mirror's arrays are trees. This is the peak memory for each of their elements, rounded up.
inline constexpr std::int64_t kBytesPerElement = 90;

Tensor permute(const Tensor& x, const Axes& axes);

Tensor sum(const Tensor& x, const SumOptions& options = {});

// Whether the mirror can run this pooling. The documents know one kernel, one stride and one padding for both axes, and
// neither dilation nor ceil mode. A plane may hold at most 2^24 cells, at which its three trees take gigabytes.
// Throws Rejected for a pooling that breaks the rules of reference/ops. The generic pool2d is in pool2d.hpp.
bool covers_pooling(const Extents& input_shape, const Window& window);

Tensor max_pool2d(const Tensor& x, const Window& window, NanRule nans = NanRule::kPropagate);

Tensor avg_pool2d(const Tensor& x, const Window& window, Divisor divisor = Divisor::kIncludePadding);

Tensor conv2d_bias_grad(const Tensor& dy, std::int64_t group = kDefaultGroup);

Tensor conv2d_weight_grad(const Tensor& x, const Tensor& dy, const Window& window, std::int64_t groups = 1,
                          std::int64_t group = kDefaultGroup);

Tensor linear_bias_grad(const Tensor& dy);

Tensor linear_weight_grad(const Tensor& x, const Tensor& dy);

}  // namespace samebits::reference::mirrored
