#include "reference/ops/resize.hpp"

namespace samebits::reference {
namespace {

double cubic_weight(double sharpness, double distance) {
  const double a = sharpness, d = std::abs(distance);
  if (d >= 2) return 0;
  return d > 1 ? ((a * d - 5 * a) * d + 8 * a) * d - 4 * a : ((a + 2) * d - (a + 3)) * d * d + 1;
}

// The cells around `place`, where those past an edge are the edge.
std::vector<Tap> neighbours(double place, std::int64_t extent, Filter filter) {
  if (filter == Filter::kLinear && place < 0) place = 0;
  const double t = place - std::floor(place);
  const auto tap = [&](int offset, double weight) {
    return Tap{std::clamp<std::int64_t>(static_cast<std::int64_t>(std::floor(place)) + offset, 0, extent - 1),
               static_cast<float>(weight)};
  };
  if (filter == Filter::kLinear) return {tap(0, 1 - t), tap(1, t)};
  return {tap(-1, cubic_weight(-0.75, t + 1)), tap(0, cubic_weight(-0.75, t)), tap(1, cubic_weight(-0.75, 1 - t)),
          tap(2, cubic_weight(-0.75, 2 - t))};
}

// The cells under a filter that is stretched by `width`, with weights that add up to 1.
std::vector<Tap> under_filter(double middle, double width, std::int64_t extent, Filter filter) {
  const double reach = filter == Filter::kLinear ? width : 2 * width;
  const auto begin = static_cast<std::int64_t>(std::max(middle - reach + 0.5, 0.0));
  const auto end = static_cast<std::int64_t>(std::min(middle + reach + 0.5, static_cast<double>(extent)));
  std::vector<double> weights;
  double total = 0;
  for (std::int64_t cell = begin; cell < end; ++cell) {
    const double distance = (static_cast<double>(cell) - middle + 0.5) / width;
    total += weights.emplace_back(filter == Filter::kLinear ? std::max(1 - std::abs(distance), 0.0)
                                                            : cubic_weight(-0.5, distance));
  }
  std::vector<Tap> taps;
  for (std::int64_t cell = begin; cell < end; ++cell)
    taps.push_back({cell, static_cast<float>(weights[cell - begin] / total)});
  return taps;
}

}  // namespace

std::vector<std::vector<Tap>> resize_taps(std::int64_t extent, std::size_t axis, std::size_t rank,
                                          const ResizeOptions& options) {
  const std::vector<double>& factors = options.scale_factor;
  const bool is_nearest = options.filter == Filter::kNearest || options.filter == Filter::kNearestExact;
  if (options.size.empty() == factors.empty())
    reject("size", to_text(options.size), "there must be it or scale_factor");
  if (factors.size() > 1 && factors.size() != rank)
    reject("scale_factor", "a list", "it needs one number for each axis");
  if (is_nearest && (options.align_corners || options.antialias))
    reject("mode", "nearest", "that takes no other option");
  check_range("an extent", extent, 1, INT32_MAX);
  const auto from = static_cast<double>(extent);
  const double factor = factors.empty() ? 0 : factors[factors.size() == 1 ? 0 : axis];
  const double to = factors.empty() ? static_cast<double>(for_each_axis("size", options.size, rank)[axis])
                                    : std::floor(from * factor);
  if (!(to >= 1 && to <= INT32_MAX))
    reject("an extent of the result", std::to_string(to), "it must be from 1 to 2^31 - 1");

  double step = factors.empty() ? from / to : 1 / factor;
  const float short_step =
      factors.empty() ? static_cast<float>(from) / static_cast<float>(to) : static_cast<float>(step);
  if (options.align_corners) step = to > 1 ? (from - 1) / (to - 1) : 0;
  std::vector<std::vector<Tap>> taps;
  for (std::int64_t cell = 0; static_cast<double>(cell) < to; ++cell) {
    const double middle = step * (static_cast<double>(cell) + 0.5);
    if (to == from && (step == 1 || (options.filter == Filter::kLinear && !options.antialias))) {
      taps.push_back({{cell}});
    } else if (is_nearest) {
      const float place = (static_cast<float>(cell) + (options.filter == Filter::kNearest ? 0.0F : 0.5F)) * short_step;
      taps.push_back({{std::min(static_cast<std::int64_t>(place), extent - 1)}});
    } else if (options.antialias) {
      taps.push_back(under_filter(middle, std::max(step, 1.0), extent, options.filter));
    } else {
      taps.push_back(
          neighbours(options.align_corners ? step * static_cast<double>(cell) : middle - 0.5, extent, options.filter));
    }
  }
  return taps;
}

}  // namespace samebits::reference
