// The documents' generic pooling, plane by plane.
#pragma once

#include <cstdint>
#include <type_traits>
#include <variant>
#include <vector>

#include "reference/mirrored/convert.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/spec/tensor_window.hpp"

namespace samebits::reference::mirrored {

// Throws Rejected, with the reason, unless covers_pooling holds.
void check_pooling_covered(const Extents& input_shape, const Window& window);

template <class Element, class Operation>
TensorOf<Element> pool2d(const TensorOf<Element>& x, const Window& window, Operation operation,
                         const std::type_identity_t<Element>& pad) {
  namespace doc = spec::tensor_window;
  using model::U32;
  using Dense = doc::Tensors::Dense<Element>;
  check_tensor("x", x);
  check_pooling_covered(x.shape, window);
  TensorOf<Element> y{pool2d_shape(x.shape, window), {}};
  y.values.reserve(element_count(y.shape));
  const DefaultFloatMode mode;
  const model::EnvelopeScope envelope(model::kWideEnvelope);
  const Planes planes(x.shape, y.shape);
  const std::int64_t plane_size = planes.height * planes.width;
  const WindowAxis& axis = window.rows;
  for (std::int64_t plane = 0; plane < planes.count; ++plane) {
    const auto cell = [&](std::int64_t position) -> Element { return x.values[plane * plane_size + position]; };
    const Dense input{write_all(doc::Tensors::buffer(pad, U32(plane_size)), cell),
                      to_words({planes.height, planes.width}), pad, doc::Tensors::Usable{}, U32(1)};
    const Dense output = std::get<Dense>(doc::pool2d<Element>(operation, "pool2d", pad, input, U32(axis.kernel),
                                                              U32(axis.stride), U32(axis.pad_before)));
    model::require(std::holds_alternative<doc::Tensors::Usable>(output.status), "the mirror refused a checked window");
    const std::vector<Element> pooled = output.storage.cells();
    y.values.insert(y.values.end(), pooled.begin(), pooled.end());
    ProgressScope::report(static_cast<double>(plane + 1), static_cast<double>(planes.count));
  }
  return y;
}

}  // namespace samebits::reference::mirrored
