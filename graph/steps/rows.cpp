#include "graph/steps/rows.hpp"

namespace samebits::graph {

void for_each_row(const Integers& shape, std::initializer_list<const Integers*> strides,
                  const std::function<void(const Row&)>& visit) {
  if (element_count(shape) == 0) return;
  Row row{1, {}, {}};
  const auto joins_row = [&](std::size_t axis) {
    if (shape[axis] == 1) return true;
    for (std::size_t array = 0; array < strides.size(); ++array) {
      const std::int64_t stride = (*strides.begin()[array])[axis];
      if (row.count == 1) row.steps[array] = stride;
      if (stride != row.steps[array] * row.count) return false;
    }
    return true;
  };
  std::size_t outer = shape.size();
  while (outer > 0 && joins_row(outer - 1)) row.count *= shape[--outer];

  Integers place(outer);
  const auto move = [&](std::size_t axis, std::int64_t by) {
    place[axis] += by;
    for (std::size_t array = 0; array < strides.size(); ++array) {
      row.offsets[array] += by * (*strides.begin()[array])[axis];
    }
  };
  for (;;) {
    visit(row);
    std::size_t axis = outer;
    for (; axis > 0 && place[axis - 1] + 1 == shape[axis - 1]; --axis) move(axis - 1, -place[axis - 1]);
    if (axis == 0) return;
    move(axis - 1, 1);
  }
}

}  // namespace samebits::graph
