#include "samebits/resize.hpp"

#include <cmath>

#include "fast/permute/contiguous.hpp"
#include "fast/spatial/plan.hpp"
#include "samebits/window.hpp"

// Positions and weights depend on the arguments alone. They are worked out in binary64 and rounded once, but for the
// nearest modes, which take PyTorch's steps in binary32 so that they choose its cells.
namespace samebits {
namespace {

using namespace fast;

bool is_nearest(const ResizeSpec& spec) { return spec.mode <= Interpolation::nearest_exact; }

// 0 if there is none.
double factor_of(const ResizeSpec& spec, std::size_t axis) {
  const ScaleFactors& factors = spec.scale_factor;
  return factors.count == 0 ? 0 : factors.values[factors.count == 1 ? 0 : axis];
}

// Keys' cubic, for a distance that is not negative.
double cubic(double a, double distance) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a : 0;
}

void add_nearest(AxisWindows& axis, std::int64_t count, double factor, float offset) {
  const float step = factor > 0 ? to_float(1 / factor) : fast::div(to_float(axis.extent), to_float(count));
  for (std::int64_t cell = 0; cell < count; ++cell) {
    axis.windows.push_back({std::min(to_integer(mul(add(to_float(cell), offset), step)), axis.extent - 1), 1});
  }
}

void add_interpolating(AxisWindows& axis, std::int64_t count, double step, const ResizeSpec& spec) {
  const bool is_linear = spec.mode == Interpolation::linear;
  axis.most_taps = is_linear ? 2 : 4;
  axis.weights.resize(count * axis.most_taps);
  for (std::int64_t cell = 0; cell < count; ++cell) {
    double place = spec.align_corners ? step * double(cell) : step * (double(cell) + 0.5) - 0.5;
    if (is_linear) place = std::max(place, 0.0);
    const double below = std::floor(place), t = place - below;
    axis.windows.push_back({static_cast<std::int64_t>(below) - (is_linear ? 0 : 1), axis.most_taps});
    const double distances[] = {t + 1, t, 1 - t, 2 - t}, linear[] = {1 - t, t};
    for (std::int64_t tap = 0; tap < axis.most_taps; ++tap)
      axis.weights[cell * axis.most_taps + tap] = to_float(is_linear ? linear[tap] : cubic(-0.75, distances[tap]));
  }
}

void add_filtering(AxisWindows& axis, std::int64_t count, double step, bool is_linear) {
  const double width = std::max(step, 1.0), reach = is_linear ? width : 2 * width;
  axis.most_taps = std::min(static_cast<std::int64_t>(2 * reach) + 2, axis.extent);
  axis.weights.resize(count * axis.most_taps);
  for (std::int64_t cell = 0; cell < count; ++cell) {
    const double middle = step * (double(cell) + 0.5);
    const std::int64_t first = std::max<std::int64_t>(static_cast<std::int64_t>(std::floor(middle - reach + 0.5)), 0);
    const std::int64_t end = std::min(static_cast<std::int64_t>(std::floor(middle + reach + 0.5)), axis.extent);
    const auto filter = [&](std::int64_t tap) {
      const double distance = std::abs((double(tap) - middle + 0.5) / width);
      return is_linear ? std::max(1 - distance, 0.0) : cubic(-0.5, distance);
    };
    double total = 0;
    for (std::int64_t tap = first; tap < end; ++tap) total += filter(tap);
    for (std::int64_t tap = first; tap < end; ++tap)
      axis.weights[cell * axis.most_taps + tap - first] = to_float(filter(tap) / total);
    axis.windows.push_back({first, end - first});
  }
}

AxisWindows windows_of(std::int64_t extent, std::int64_t count, double factor, const ResizeSpec& spec, bool is_last) {
  AxisWindows axis{.extent = extent, .windows = {}, .weights = {}};
  const double step = spec.align_corners ? (count > 1 ? double(extent - 1) / double(count - 1) : 0)
                      : factor > 0       ? 1 / factor
                                         : double(extent) / double(count);
  const bool stays = count == extent && (step == 1 || (spec.mode == Interpolation::linear && !spec.antialias));
  if (stays) {
    for (std::int64_t cell = 0; is_last && cell < count; ++cell) axis.windows.push_back({cell, 1});
  } else if (is_nearest(spec)) {
    add_nearest(axis, count, factor, spec.mode == Interpolation::nearest ? 0.0F : 0.5F);
  } else {
    axis.fold = TapFold::weighted_sum;
    spec.antialias ? add_filtering(axis, count, step, spec.mode == Interpolation::linear)
                   : add_interpolating(axis, count, step, spec);
  }
  return axis;
}

}  // namespace

Shape interpolate_shape(const Shape& input, const ResizeSpec& spec) {
  const FloatMode mode;
  count_elements("input", input);
  if (input.size() < 3 || input.size() > 5) {
    refuse(ErrorCode::invalid_argument, "input has shape ", input,
           "; it must be [N, C] and one, two or three more axes");
  }
  const std::size_t rank = input.size() - 2, factors = spec.scale_factor.count;
  if (spec.size.empty() == (factors == 0))
    refuse(ErrorCode::invalid_argument, "give exactly one of size and scale_factor");
  if (factors > 1 && factors != rank) {
    refuse(ErrorCode::invalid_argument, "scale_factor has ", factors, " numbers; it must have one, or one for each of ",
           rank, " axes");
  }
  if (is_nearest(spec) && (spec.align_corners || spec.antialias)) {
    refuse(ErrorCode::invalid_argument, "align_corners or antialias is set; the nearest modes take neither");
  }
  PerAxis extents = factors > 0 ? PerAxis() : per_axis("size", spec.size, rank, 1);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    require_range("an extent of the input", input[2 + axis], 1, kMaxWindowValue);
    std::int64_t& extent = extents[3 - rank + axis];
    if (factors > 0) {
      const double scaled = double(input[2 + axis]) * factor_of(spec, axis);
      if (!(scaled >= 1 && scaled <= double(kMaxWindowValue))) {
        refuse(ErrorCode::invalid_argument, "scale_factor is ", to_float(factor_of(spec, axis)),
               "; it must bring the extent ", input[2 + axis], " to between 1 and 2^31 - 1");
      }
      extent = static_cast<std::int64_t>(scaled);
    }
    require_range("size", extent, 1, kMaxWindowValue);
  }
  return with_last_extents(input, rank, extents);
}

void interpolate(const ConstView& input, const ResizeSpec& spec, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape &from = input.shape(), to = interpolate_shape(from, spec);
    checked_output("output", output, to, {checked_input("input", input)});
    if (output.size() == 0) return;
    std::vector<AxisWindows> axes;
    for (std::size_t axis = 2; axis < from.size(); ++axis) {
      axes.push_back(windows_of(from[axis], to[axis], factor_of(spec, axis - 2), spec, axis + 1 == from.size()));
    }
    resample(call, Contiguous(call, input).data(), from[0] * from[1], axes, output.data());
  });
}

Tensor interpolate(const ConstView& input, const ResizeSpec& spec, const Options& options) {
  return new_result(interpolate_shape(input.shape(), spec),
                    [&](const View& output) { interpolate(input, spec, output, options); });
}

}  // namespace samebits
