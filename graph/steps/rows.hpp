#pragma once

#include <array>
#include <functional>

#include "graph/steps/step.hpp"

namespace samebits::graph {

// One stretch of up to four arrays, in elements from their first.
struct Row {
  std::int64_t count;
  std::array<std::int64_t, 4> offsets;
  std::array<std::int64_t, 4> steps;

  std::int64_t at(std::size_t array, std::int64_t place) const { return offsets[array] + place * steps[array]; }
};

// Walks arrays of one shape in row-major order, in rows that are as long as all their strides allow.
void for_each_row(const Integers& shape, std::initializer_list<const Integers*> strides,
                  const std::function<void(const Row&)>& visit);

}  // namespace samebits::graph
