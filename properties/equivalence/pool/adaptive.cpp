#include "properties/equivalence/pool/pool_cases.hpp"
#include "properties/support/strided.hpp"
#include "reference/ops/adaptive_pool.hpp"

namespace samebits::properties {
namespace {

template <class Input>
Outcome compare_forward(const Input& x, Size2 size) {
  return require_equivalent({
      .reference = [&] { return reference::adaptive_avg_pool2d(x.plain, size.height, size.width); },
      .shape = [&] { return adaptive_pool2d_shape(x.plain.shape, size); },
      .fast = [&](const View& output, const Options& options) { adaptive_avg_pool2d(x.view(), output, options); },
  });
}

template <class Input>
Outcome compare_gradient(const Input& dy, const Extents& input) {
  return require_equivalent({
      .reference = [&] { return reference::adaptive_avg_pool2d_grad(dy.plain, input); },
      .shape = [&] { return Shape(input); },
      .fast = [&](const View& dx, const Options& options) { adaptive_avg_pool2d_grad(dy.view(), dx, options); },
  });
}

Size2 draw_plane() { return {draw_up_to({1, 4, 20}), draw_up_to({2, 9, 70})}; }

PROPERTY(AdaptivePoolEquivalence, AnyPlanesAndValues, 400) {
  const std::int64_t planes = draw(0, draw_from<std::int64_t>({3, 20}));
  const Size2 plane = draw_plane(), size = draw_plane();
  const Operand x({planes, plane.height, plane.width});
  count_value_kinds(x.plain.values);
  const Outcome forward = compare_forward(x, size);
  const Outcome backward = compare_gradient(Operand({planes, size.height, size.width}), x.plain.shape);
  REQUIRE(!forward.rejected && !backward.rejected);
  const bool uneven = ran(forward.trace, "pool_adaptive") && ran(backward.trace, "pool_spread_adaptive");
  count_kind("fewer windows than cells", uneven && size.width < plane.width);
  count_kind("more windows than cells", uneven && size.width > plane.width);
  count_kind("even windows", plane.height % size.height == 0 && plane.width % size.width == 0);
}

PROPERTY(AdaptivePoolEquivalence, StridedInputs, 40) {
  const Size2 plane = draw_plane(), size = draw_plane();
  const StridedOperand x({2, 2, plane.height, plane.width});
  REQUIRE(!compare_forward(x, size).rejected);
  REQUIRE(!compare_gradient(StridedOperand({2, 2, size.height, size.width}), x.plain.shape).rejected);
}

PROPERTY(AdaptivePoolEquivalence, LargePlanes, 1) {
  const std::int64_t more = draw(0, 7);
  for (const auto& [plane, size] :
       {std::pair<Size2, Size2>{300 + more, 131}, {{3, 9000 + more}, {2, 7}}, {{5, 7}, {9, 5000 + more}}}) {
    const Operand x = operand({1, plane.height, plane.width}, ValueKind::wide_range);
    const Trace forward = compare_forward(x, size).trace;
    const Trace backward =
        compare_gradient(operand({1, size.height, size.width}, ValueKind::wide_range), x.plain.shape).trace;
    count_kind("one plane on 7 workers", forward.threads == 7 && backward.threads == 7);
  }
}

PROPERTY(AdaptivePoolEquivalence, AnyShapesAreTakenOrRejectedAlike, 200) {
  const auto mostly = [](Extents shape) {
    for (std::int64_t& extent : shape) extent = draw_one_in(8) ? draw(0, 4) : extent;
    if (draw_one_in(10)) shape.resize(draw(0, 4), 2);
    return shape;
  };
  const bool rejected = compare_forward(Operand(mostly({2, 3, 5})), {draw(-1, 6), draw(0, 6)}).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
  count_kind("gradient rejected", compare_gradient(Operand(mostly({2, 2, 3})), mostly({2, 3, 5})).rejected);
}

}  // namespace
}  // namespace samebits::properties
