#pragma once

#include "fast/gradient/plan.hpp"
#include "samebits/gradient.hpp"

// Validated arguments, from which the whole gradient and its parts are computed alike. They refer to the
// caller's views.
namespace samebits::fast::gradient {

struct BiasRequest {
  static BiasRequest of_conv(const ConstView& dy, std::int64_t group);
  static BiasRequest of_linear(const ConstView& dy);
  static BiasRequest of_values(const ConstView& values);

  std::int64_t images() const { return planes.images; }
  // The gradient of just the images of each range, one after the other.
  void run(const Call& call, std::span<const Range> ranges, float* output) const;
  void check_output(const View& output) const { checked_output("output", output, shape, {dy_region}); }

  Region dy_region;
  const ConstView& dy;
  Planes planes;
  std::int64_t group;
  Shape shape;
};

// Stands for: kernel_parameter_gradient.Work
struct WeightRequest {
  static WeightRequest of_conv(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec);
  static WeightRequest of_linear(const ConstView& input, const ConstView& dy);

  std::int64_t images() const { return layer.images; }
  void run(const Call& call, std::span<const Range> ranges, float* output) const;
  void check_output(const View& output) const { checked_output("output", output, shape, {input_region, dy_region}); }

  Region input_region;
  Region dy_region;
  const ConstView& input;
  const ConstView& dy;
  ConvGeometry layer;
  std::int64_t group;
  Shape shape;
};

}  // namespace samebits::fast::gradient
