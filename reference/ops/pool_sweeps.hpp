// The two sweeps of pooling, plane by plane: through the mirror where the documents cover the window, and as plain
// loops where they do not.
#pragma once

#include <algorithm>

#include "reference/ops/mirror.hpp"
#include "reference/ops/window.hpp"
#include "reference/spec/tensor_window.hpp"

namespace samebits::reference {

// A tensor seen as `count` planes, and their extents before and after pooling.
struct Planes {
  Planes(const Extents& input_shape, const Extents& output_shape)
      : count(element_count(Extents(input_shape.begin(), input_shape.end() - 2))),
        height(input_shape.end()[-2]),
        width(input_shape.back()),
        out_height(output_shape.end()[-2]),
        out_width(output_shape.back()) {}

  std::int64_t count;
  std::int64_t height;
  std::int64_t width;
  std::int64_t out_height;
  std::int64_t out_width;
};

template <class Element, class Operation, class Sample>
Element fold_axis(const Operation& operation, const Element& pad, const WindowAxis& axis, std::int64_t window,
                  std::int64_t extent, const Sample& sample) {
  Element accumulator = pad;
  for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
    const std::int64_t coordinate = axis.coordinate(window, tap);
    accumulator = operation(accumulator, 0 <= coordinate && coordinate < extent ? sample(coordinate) : pad);
  }
  return accumulator;
}

// `cell` gives the plane's value at a row-major position.
template <class Element, class Operation, class Cell>
std::vector<Element> pool_plane_by_loops(const Cell& cell, const Planes& planes, const Window& window,
                                         const Operation& operation, const Element& pad) {
  std::vector<Element> pooled;
  for (std::int64_t row = 0; row < planes.out_height; ++row) {
    for (std::int64_t column = 0; column < planes.out_width; ++column) {
      pooled.push_back(fold_axis(operation, pad, window.rows, row, planes.height, [&](std::int64_t y) {
        return fold_axis(operation, pad, window.columns, column, planes.width,
                         [&](std::int64_t x) { return cell(y * planes.width + x); });
      }));
    }
  }
  return pooled;
}

// The documents know one kernel, one stride and one padding. Planes above 4096 x 4096 cells are left to the loops as
// well, since the mirror's three trees would take gigabytes.
inline bool documents_cover(const Planes& planes, const Window& window) {
  constexpr std::int64_t kLargestBuffer = std::int64_t{1} << 24;
  const WindowAxis& axis = window.rows;
  const std::int64_t height = std::max(planes.height, planes.out_height);
  const std::int64_t width = std::max(planes.width, planes.out_width);
  return axis == window.columns && axis.dilation == 1 && axis.pad_before == axis.pad_after && !window.ceil_mode &&
         std::max({axis.kernel, axis.stride, axis.pad_before}) <= model::kWideEnvelope.pool_extent &&
         height <= kLargestBuffer / width;
}

template <class Element, class Operation, class Cell>
std::vector<Element> pool_plane_by_mirror(const Cell& cell, const Planes& planes, const WindowAxis& axis,
                                          const Operation& operation, const Element& pad) {
  namespace doc = spec::tensor_window;
  using model::U32;
  using Dense = doc::Tensors::Dense<Element>;
  const model::EnvelopeScope envelope(model::kWideEnvelope);
  const auto storage = write_all(doc::Tensors::buffer(pad, U32(planes.height * planes.width)), cell);
  const Dense input{storage, to_words({planes.height, planes.width}), pad, doc::Tensors::Usable{}, U32(1)};
  const Dense output = std::get<Dense>(
      doc::pool2d<Element>(operation, "pool2d", pad, input, U32(axis.kernel), U32(axis.stride), U32(axis.pad_before)));
  model::require(std::holds_alternative<doc::Tensors::Usable>(output.status), "the mirror refused a checked window");
  return output.storage.cells();
}

template <class Element, class Operation>
TensorOf<Element> pool_each_plane(const TensorOf<Element>& x, const Extents& output_shape, const Window& window,
                                  Operation operation, const Element& pad, const Progress& progress) {
  check_tensor("x", x);
  const DefaultFloatMode mode;
  const Planes planes(x.shape, output_shape);
  TensorOf<Element> y{output_shape, {}};
  y.values.reserve(element_count(output_shape));
  for (std::int64_t plane = 0; plane < planes.count; ++plane) {
    const auto cell = [&](std::int64_t position) -> Element {
      return x.values[plane * planes.height * planes.width + position];
    };
    const std::vector<Element> pooled = documents_cover(planes, window)
                                            ? pool_plane_by_mirror(cell, planes, window.rows, operation, pad)
                                            : pool_plane_by_loops(cell, planes, window, operation, pad);
    y.values.insert(y.values.end(), pooled.begin(), pooled.end());
    report(progress, plane + 1, planes.count);
  }
  return y;
}

}  // namespace samebits::reference
