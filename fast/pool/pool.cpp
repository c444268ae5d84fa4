// The public calls of pooling: each checks its arguments, and then has a planner run it.

#include "fast/permute/contiguous.hpp"
#include "fast/pool/plan.hpp"
#include "fast/runtime/call.hpp"

namespace samebits {
namespace {

using namespace fast;
using namespace fast::pool;

Fold fold_of(const MaxPoolSpec& spec) { return {.nan = spec.nan}; }
Fold fold_of(const AvgPoolSpec& spec) { return {.average = true, .divisor = spec.divisor}; }

// Contiguous groups of planes this large are read in place. Each costs a kernel about as much as copying 1000 floats.
constexpr Tunable kLeastGroupFloats{"pool.least_group_floats", 4096, 1};

// Runs a pooling whose arguments have all been checked.
void pool_checked(const Call& call, const detail::PoolOperand& input, const Geometry& geometry, Layouts& layouts,
                  const Fold& fold) {
  if (input.strides.empty()) return run_pool(call, {geometry, layouts, fold});
  const ConstView view(static_cast<const float*>(input.data), input.shape, input.strides);
  if (std::optional<Layout> bands = layout_as_bands(view, call.size(kLeastGroupFloats))) {
    layouts.input = std::move(*bands);
    return run_pool(call, {geometry, layouts, fold});
  }
  const Contiguous dense(call, view);
  layouts.input.data = reinterpret_cast<char*>(const_cast<float*>(dense.data()));
  run_pool(call, {geometry, layouts, fold});
}

void pool_into(const detail::PoolOperand& input, const PoolWindow& window, const Fold& fold,
               const detail::PoolOperand& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Geometry geometry = checked_geometry(input.shape, window);
    Layouts layouts = checked_layouts(input, output, geometry);
    pool_checked(call, input, geometry, layouts, fold);
  });
}

template <class Spec>
Tensor pool_anew(const detail::PoolOperand& input, const Spec& spec, const Options& options) {
  Tensor output = Tensor::uninitialized(pool2d_shape(input.shape, spec.window));
  pool_into(input, spec.window, fold_of(spec), output.view(), options);
  return output;
}

// The number of planes, which `dy` and the input must agree on.
std::int64_t checked_max_grad_shapes(const Shape& dy, const Shape& indices, const Shape& input) {
  const std::int64_t planes = count_planes("dy", dy);
  count_planes("dx", input);
  if (indices != dy) {
    refuse(ErrorCode::shape_mismatch, "indices has shape ", indices, "; it must have dy's shape ", dy);
  }
  if (with_plane(input, dy[dy.size() - 2], dy[dy.size() - 1]) != dy) {
    refuse(ErrorCode::shape_mismatch, "dy has shape ", dy, "; all but its last two extents must be those of ", input);
  }
  return planes;
}

Geometry checked_avg_grad_shapes(const Shape& dy, const PoolWindow& window, const Shape& input) {
  const Geometry geometry = checked_geometry(input, window);
  if (const Shape pooled = pooled_shape(input, geometry); dy != pooled) {
    refuse(ErrorCode::shape_mismatch, "dy has shape ", dy, "; pooling an input of shape ", input, " gives ", pooled);
  }
  return geometry;
}

}  // namespace

Shape pool2d_shape(const Shape& input, const PoolWindow& window) {
  return pooled_shape(input, checked_geometry(input, window));
}

void max_pool2d(const ConstView& input, const MaxPoolSpec& spec, const View& output, const Options& options) {
  pool_into(input, spec.window, fold_of(spec), output, options);
}

void max_pool2d(const ConstBandedView& input, const MaxPoolSpec& spec, const View& output, const Options& options) {
  pool_into(input, spec.window, fold_of(spec), output, options);
}

void max_pool2d(const ConstBandedView& input, const MaxPoolSpec& spec, const BandedView& output,
                const Options& options) {
  pool_into(input, spec.window, fold_of(spec), output, options);
}

Tensor max_pool2d(const ConstView& input, const MaxPoolSpec& spec, const Options& options) {
  return pool_anew(input, spec, options);
}

Tensor max_pool2d(const ConstBandedView& input, const MaxPoolSpec& spec, const Options& options) {
  return pool_anew(input, spec, options);
}

void avg_pool2d(const ConstView& input, const AvgPoolSpec& spec, const View& output, const Options& options) {
  pool_into(input, spec.window, fold_of(spec), output, options);
}

void avg_pool2d(const ConstBandedView& input, const AvgPoolSpec& spec, const View& output, const Options& options) {
  pool_into(input, spec.window, fold_of(spec), output, options);
}

void avg_pool2d(const ConstBandedView& input, const AvgPoolSpec& spec, const BandedView& output,
                const Options& options) {
  pool_into(input, spec.window, fold_of(spec), output, options);
}

Tensor avg_pool2d(const ConstView& input, const AvgPoolSpec& spec, const Options& options) {
  return pool_anew(input, spec, options);
}

Tensor avg_pool2d(const ConstBandedView& input, const AvgPoolSpec& spec, const Options& options) {
  return pool_anew(input, spec, options);
}

void max_pool2d_with_indices(const ConstView& input, const MaxPoolSpec& spec, const View& output,
                             const IndexView& indices, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Geometry geometry = checked_geometry(input.shape(), spec.window);
    Layouts layouts = checked_layouts(input, output, geometry);
    checked_output("indices", indices, output.shape(),
                   {checked_input("input", input), checked_input("output", output)});
    pool_checked(call, input, geometry, layouts, {.nan = spec.nan, .indices = indices.data()});
  });
}

MaxPoolResult max_pool2d_with_indices(const ConstView& input, const MaxPoolSpec& spec, const Options& options) {
  const Shape shape = pool2d_shape(input.shape(), spec.window);
  MaxPoolResult result{Tensor::uninitialized(shape), IndexTensor::uninitialized(shape)};
  max_pool2d_with_indices(input, spec, result.values, result.indices, options);
  return result;
}

void max_pool2d_grad(const ConstView& dy, const ConstIndexView& indices, const View& dx, const Options& options) {
  with_call(options, [&](const Call& call) {
    const std::int64_t planes = checked_max_grad_shapes(dy.shape(), indices.shape(), dx.shape());
    checked_output("dx", dx, dx.shape(), {checked_input("dy", dy), checked_input("indices", indices)});
    const auto plane_size = [](const Shape& shape) { return shape[shape.size() - 2] * shape[shape.size() - 1]; };
    const Contiguous dense_dy(call, dy);
    const Contiguous dense_indices(call, indices);
    run_max_grad(call, {dense_dy.data(), dense_indices.data(), dx.data(), planes, plane_size(dy.shape()),
                        plane_size(dx.shape())});
  });
}

Tensor max_pool2d_grad(const ConstView& dy, const ConstIndexView& indices, const Shape& input, const Options& options) {
  checked_max_grad_shapes(dy.shape(), indices.shape(), input);
  Tensor dx = Tensor::uninitialized(input);
  max_pool2d_grad(dy, indices, dx.view(), options);
  return dx;
}

void avg_pool2d_grad(const ConstView& dy, const AvgPoolSpec& spec, const View& dx, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Geometry geometry = checked_avg_grad_shapes(dy.shape(), spec.window, dx.shape());
    checked_output("dx", dx, dx.shape(), {checked_input("dy", dy)});
    const Contiguous dense_dy(call, dy);
    run_avg_grad(call, {geometry, spec.divisor, dense_dy.data(), dx.data()});
  });
}

Tensor avg_pool2d_grad(const ConstView& dy, const AvgPoolSpec& spec, const Shape& input, const Options& options) {
  checked_avg_grad_shapes(dy.shape(), spec.window, input);
  Tensor dx = Tensor::uninitialized(input);
  avg_pool2d_grad(dy, spec, dx.view(), options);
  return dx;
}

}  // namespace samebits
