// Resizing, one axis at a time from the last. Places and weights are worked out in binary64, and each weight is then
// rounded. An output is its taps times their weights, in sequence.
#include <algorithm>
#include <cmath>

#include "graph/operators/operator.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

struct ResizedAxis {
  Integer axis;
  double extent, count;
  // The scale is `above / below`. Given sizes keep it as a fraction, so that a place halfway between cells is exact.
  double above, below;
  double start = 0, end = 1;

  double place(std::string_view mode, double cell) const {
    const double middle = (cell + 0.5) * below / above;
    if (mode == "asymmetric") return cell * below / above;
    if (mode == "tf_half_pixel_for_nn") return middle;
    if (mode == "align_corners") return count > 1 ? cell * (extent - 1) / (count - 1) : 0;
    if (mode == "half_pixel_symmetric") return (extent - count * below / above) / 2 + middle - 0.5;
    if (mode == "tf_crop_and_resize") {
      return start * (extent - 1) + (end - start) * (extent - 1) * (count > 1 ? cell : 1) / (count > 1 ? count - 1 : 2);
    }
    return mode == "pytorch_half_pixel" && count == 1 ? 0 : middle - 0.5;
  }
};

std::vector<float> floats_of(Builder& b, const Site& s, std::size_t place, Integer count) {
  const Value dense = contiguous(b, s.shaped(place, {count}));
  const std::vector<float> numbers(dense.data<float>(), dense.data<float>() + count);
  for (const float number : numbers) {
    if (!std::isfinite(number))
      refuse(ErrorCode::invalid_argument, "roi or scales holds ", number, "; both must be finite");
  }
  return numbers;
}

void scale_by_sizes(const Site& s, const Integers& sizes, std::vector<ResizedAxis>& axes) {
  require_length("sizes", sizes.size(), std::ssize(axes));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    fast::require_range("a size", sizes[i], 0, kMaxWindowValue);
    axes[i].count = axes[i].above = double(sizes[i]);
    axes[i].below = axes[i].extent;
  }
  const std::string_view policy = s.word("keep_aspect_ratio_policy");
  if (policy == "stretch" || s[0].size() == 0) return;
  const auto [least, most] =
      std::ranges::minmax(axes, {}, [](const ResizedAxis& axis) { return axis.above / axis.below; });
  for (ResizedAxis& axis : axes) {
    axis.above = (policy == "not_larger" ? least : most).above;
    axis.below = (policy == "not_larger" ? least : most).below;
    axis.count = std::floor(axis.extent * axis.above / axis.below + 0.5);
  }
}

std::vector<ResizedAxis> resized_axes(Builder& b, const Site& s) {
  const Value& x = s.ranked(0, 1);
  Integers numbers = s.list("axes").value_or(Integers());
  std::vector<ResizedAxis> axes;
  for (const Integer axis : resolve_axes(numbers.empty() ? first_numbers(x.rank()) : numbers, x.rank())) {
    axes.push_back({axis, double(x.shape[axis]), 0, 0, 1});
  }
  const Integer count = std::ssize(axes);
  const auto is_given = [&](std::size_t place) { return s[place] && s[place].size() > 0; };
  if (is_given(2) == is_given(3)) refuse(ErrorCode::invalid_argument, "it needs exactly one of scales and sizes");
  if (is_given(3)) {
    scale_by_sizes(s, *s.list(b, "sizes"), axes);
  } else {
    const std::vector<float> scales = floats_of(b, s, 2, count);
    for (Integer i = 0; i < count; ++i) {
      if (scales[i] <= 0) refuse(ErrorCode::invalid_argument, "a scale is ", scales[i], "; it must be above 0");
      axes[i].above = scales[i];
      axes[i].count = std::floor(axes[i].extent * axes[i].above);
    }
  }
  if (s.word("coordinate_transformation_mode") == "tf_crop_and_resize" && is_given(1)) {
    const std::vector<float> roi = floats_of(b, s, 1, 2 * count);
    for (Integer i = 0; i < count; ++i) std::tie(axes[i].start, axes[i].end) = std::pair(roi[i], roi[count + i]);
  }
  for (const ResizedAxis& axis : axes) {
    if (axis.count <= kMaxWindowValue && (axis.extent > 0 || axis.count == 0)) continue;
    refuse(ErrorCode::limit_exceeded, "axis ", axis.axis, " would go from ", Integer(axis.extent), " cells to ",
           float(axis.count), "; the limit is 2^31 - 1, and an empty axis must stay empty");
  }
  std::ranges::sort(axes, std::greater(), &ResizedAxis::axis);
  return axes;
}

double nearest(std::string_view mode, double place) {
  if (mode == "floor") return std::floor(place);
  if (mode == "ceil") return std::ceil(place);
  return mode == "round_prefer_ceil" ? std::floor(place + 0.5) : std::ceil(place - 0.5);
}

// Keys' cubic with the coefficient `a`.
double cubic(double a, double distance) {
  if (distance >= 2) return 0;
  return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                       : (((distance - 5) * distance + 8) * distance - 4) * a;
}

Value filter_axis(Builder& b, const Site& s, const Value& x, const ResizedAxis& axis,
                  const std::function<double(Integer)>& place_of) {
  const bool is_cubic = s.word("mode") == "cubic", excludes = s.integer("exclude_outside") != 0;
  const double a = s.real("cubic_coeff_a", -0.75F);
  const double width = s.integer("antialias") != 0 ? std::max(axis.below / axis.above, 1.0) : 1;
  const Integer count = Integer(axis.count), reach = Integer(std::ceil((is_cubic ? 2 : 1) * width));
  const auto cell_of = [&](Integer tap, Integer cell) { return std::floor(place_of(cell)) + double(tap + 1 - reach); };
  const Value taps = b.generate<Integer>({2 * reach, count}, [&](Integer i) {
    return Integer(std::clamp(cell_of(i / count, i % count), 0.0, axis.extent - 1));
  });
  const auto weight_of = [&](Integer tap, Integer cell) {
    const double from = cell_of(tap, cell), distance = std::abs(from - place_of(cell)) / width;
    if (excludes && (from < 0 || from >= axis.extent)) return 0.0;
    return is_cubic ? cubic(a, distance) : std::max(1 - distance, 0.0);
  };
  std::vector<double> totals(count, excludes || width > 1 ? 0 : 1);
  for (Integer i = 0; (excludes || width > 1) && i < taps.size(); ++i)
    totals[i % count] += weight_of(i / count, i % count);
  Value weights = b.generate<float>(taps.shape, [&](Integer i) {
    return fast::canonical(float(weight_of(i / count, i % count) / totals[i % count]));
  });
  while (weights.rank() < x.rank() + 1 - axis.axis) weights = unsqueezed(weights, 2);
  return b.call("sum", {b.each("mul", {take(b, x, axis.axis, taps), weights})}, {{"dim", Dims{axis.axis}}});
}

Results resize(Builder& b, const Site& s) {
  const std::vector<ResizedAxis> axes = resized_axes(b, s);
  Value x = s[0];
  Integers shape = x.shape;
  for (const ResizedAxis& axis : axes) shape[axis.axis] = Integer(axis.count);
  b.budget().require_tensor(shape, x.element_bytes());
  if (element_count(shape) == 0) return b.allocate(x.type, shape);
  const std::string_view mode = s.word("coordinate_transformation_mode"), rounding = s.word("nearest_mode");
  const bool is_nearest = s.word("mode") == "nearest";
  if (!is_nearest) x = cast(b, x, DataType::float32);
  Value is_inside = b.number(DataType::boolean, 1);
  for (const ResizedAxis& axis : axes) {
    if (axis.count == axis.extent && axis.above == axis.below && axis.start == 0 && axis.end == 1) continue;
    const auto place_of = [&](Integer cell) { return axis.place(mode, double(cell)); };
    const auto nearest_of = [&](Integer cell) {
      return Integer(std::clamp(nearest(rounding, place_of(cell)), 0.0, axis.extent - 1));
    };
    x = is_nearest ? take(b, x, axis.axis, b.generate<Integer>({shape[axis.axis]}, nearest_of))
                   : filter_axis(b, s, x, axis, place_of);
    if (mode != "tf_crop_and_resize") continue;
    Integers along(x.rank(), 1);
    along[axis.axis] = shape[axis.axis];
    const auto lies_inside = [&](Integer cell) { return place_of(cell) >= 0 && place_of(cell) <= axis.extent - 1; };
    is_inside = select(b, b.generate<bool>(along, lies_inside), is_inside, b.number(DataType::boolean, 0));
  }
  x = cast(b, x, s[0].type);
  if (is_inside.rank() == 0) return x;
  return select(b, is_inside, x, cast(b, b.real(s.real("extrapolation_value", 0)), x.type));
}

}  // namespace

Operators resize_operators() {
  return {{"Resize",
           11,
           kAnyType,
           "X:T roi:F?! scales:F?! sizes:L?! -> Y:T",
           resize,
           {choice("mode", {"nearest", "linear", "cubic"}),
            choice("coordinate_transformation_mode",
                   {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                    "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
            choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}), real("cubic_coeff_a"),
            flag("exclude_outside"), real("extrapolation_value"), flag("antialias").since(18), list("axes").since(18),
            choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}).since(18)}}};
}

}  // namespace samebits::graph
