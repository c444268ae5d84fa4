// Walks over some of a tensor's axes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/ops/heartbeat.hpp"
#include "reference/ops/tensor.hpp"

namespace samebits::reference {

struct AxisStep {
  std::int64_t extent;
  std::int64_t stride;  // in elements
};

// The chosen axes of a row-major tensor, in the order given.
inline std::vector<AxisStep> steps_along(const Extents& shape, const Axes& axes) {
  std::vector<AxisStep> steps;
  for (const std::int64_t axis : axes) {
    steps.push_back({shape[axis], element_count(Extents(shape.begin() + axis + 1, shape.end()))});
  }
  return steps;
}

// Nests one loop for each step, the last one innermost, and calls visit(offset) for every cell that they reach.
template <class Visit>
void for_each_offset(std::span<const AxisStep> steps, std::int64_t start, const Visit& visit) {
  Heartbeat::beat();
  if (steps.empty()) return visit(start);
  for (std::int64_t i = 0; i < steps.front().extent; ++i) {
    for_each_offset(steps.subspan(1), start + i * steps.front().stride, visit);
  }
}

}  // namespace samebits::reference
