#pragma once

// How a task walks a MapPlan. A lane works on one element and involves no other, so neither lanes, rows nor tasks
// change a bit. Each element is read before it is written, and only once, so the output may be an input.

#include "fast/blocks/vector_loop.hpp"
#include "fast/elementwise/plan.hpp"

SAMEBITS_TARGET_BEGIN

// The part of a row that a task has.
struct MapRow {
  template <class Element>
  struct Cells {
    const Element* first;
    std::int64_t step;

    SAMEBITS_INLINE auto operator[](VectorSlot slot) const { return slot.read(first, step); }
  };

  template <class Element = float>
  SAMEBITS_INLINE Cells<Element> input(int number) const {
    const MapPlan::Input& whole = plan.inputs[number];
    return {static_cast<const Element*>(whole.data) + (planes[number] + row * whole.row_stride + column * whole.step),
            whole.step};
  }
  template <class Element = float>
  SAMEBITS_INLINE Element* output() const {
    return static_cast<Element*>(plan.output) + first;
  }

  const MapPlan& plan;
  std::int64_t first;
  std::int64_t count = 0;
  std::int64_t planes[MapPlan::kMostInputs] = {};
  std::int64_t row = 0;
  std::int64_t column = 0;
};

template <int kInputs, class Visit>
SAMEBITS_INLINE void for_each_row(const MapPlan& plan, std::int64_t task, const Visit& visit) {
  const auto tile = index::tile_of(plan.elements, plan.task_elements, task);
  MapRow at{.plan = plan, .first = tile.begin, .column = tile.begin};
  std::int64_t plane = 0;
  if (tile.begin >= plan.row_elements) {
    at.column = tile.begin % plan.row_elements;
    at.row = tile.begin / plan.row_elements % plan.plane_rows;
    plane = tile.begin / plan.row_elements / plan.plane_rows;
  }
  for (; at.first < tile.end; ++plane, at.row = 0) {
    for (int input = 0; input < kInputs; ++input) at.planes[input] = plan.inputs[input].planes.offset_at(plane);
    for (; at.first < tile.end && at.row < plan.plane_rows; ++at.row, at.column = 0, at.first += at.count) {
      at.count = index::smaller(plan.row_elements - at.column, tile.end - at.first);
      visit(at);
    }
  }
}

SAMEBITS_TARGET_END
