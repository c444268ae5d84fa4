#pragma once

#include <optional>

#include "reference/ops/tensor.hpp"

namespace samebits::reference {

enum class SumOrder {
  kStrict,   // from +0.0, left to right
  kGrouped,  // runs of `group` that way, then the pair tree of the runs
};

struct SumOptions {
  std::optional<Axes> axes = std::nullopt;  // none means all; an empty list or a repeated axis is rejected
  bool keepdims = false;
  SumOrder order = SumOrder::kStrict;
  std::int64_t group = kDefaultGroup;  // checked under either order
};

// Each output adds its own elements in row-major order, whatever the order in which the axes are listed.
Tensor sum(const Tensor& x, const SumOptions& options = {}, const Progress& progress = {});

// Adds neighbours, carrying an odd last value, until one value is left. No values give +0.0.
float pair_tree(const std::vector<float>& values);

}  // namespace samebits::reference
