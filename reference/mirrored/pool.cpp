#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "reference/mirrored/pool2d.hpp"

namespace samebits::reference::mirrored {
namespace {

using model::F32;

// The argument that puts a pooling beyond the mirror, its value and the rule.
struct Obstacle {
  std::string argument;
  std::string value;
  std::string rule;
};

std::optional<Obstacle> find_obstacle(const Extents& input_shape, const Window& window) {
  constexpr std::int64_t kLargestPlane = std::int64_t{1} << 24;
  const Planes planes(input_shape, pool2d_shape(input_shape, window));
  const WindowAxis& rows = window.rows;
  const WindowAxis& columns = window.columns;
  if (window.ceil_mode) return Obstacle{"ceil mode", "on", "the documents do not have it"};
  if (rows.dilation != 1 || columns.dilation != 1) {
    return Obstacle{"dilation", to_text({rows.dilation, columns.dilation}), "the documents have no dilation"};
  }
  for (const auto& [argument, values] :
       {std::pair("kernel", Extents{rows.kernel, columns.kernel}),
        std::pair("stride", Extents{rows.stride, columns.stride}),
        std::pair("padding", Extents{rows.pad_before, columns.pad_before, rows.pad_after, columns.pad_after})}) {
    const auto [least, greatest] = std::ranges::minmax(values);
    if (least != greatest || greatest > model::kWideEnvelope.pool_extent) {
      return Obstacle{argument, to_text(values), "the documents take one number for it, of at most 2^30"};
    }
  }
  if (std::max(planes.height, planes.out_height) > kLargestPlane / std::max(planes.width, planes.out_width)) {
    return Obstacle{"the shape of x", to_text(input_shape),
                    "in the mirror a plane may hold at most 2^24 cells, before, during and after pooling"};
  }
  return std::nullopt;
}

}  // namespace

bool covers_pooling(const Extents& input_shape, const Window& window) { return !find_obstacle(input_shape, window); }

void check_pooling_covered(const Extents& input_shape, const Window& window) {
  if (const auto obstacle = find_obstacle(input_shape, window)) {
    reject(obstacle->argument, obstacle->value, obstacle->rule);
  }
}

Tensor max_pool2d(const Tensor& x, const Window& window, NanRule nans) {
  const auto maximum = [nans](Real kept, Real value) {
    const Real larger = F32::max(F32(kept), F32(value)).value;
    return nans == NanRule::kPropagate ? select(is_nan(value), value, larger) : larger;
  };
  const DefaultFloatMode mode;
  Tensor y = mirrored::pool2d(x, window, maximum, -std::numeric_limits<float>::infinity());
  for (Real& value : y.values) value = canonical(value);
  return y;
}

// The documents have no division, so only the sums are the mirror's.
Tensor avg_pool2d(const Tensor& x, const Window& window, Divisor divisor) {
  const auto add = [](Real total, Real value) { return F32::add(F32(total), F32(value)).value; };
  return averages_of(mirrored::pool2d(x, window, add, 0.0F), x.shape, window, divisor);
}

}  // namespace samebits::reference::mirrored
