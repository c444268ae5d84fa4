// A linear layer and its input gradient, as matrix products.

#include "fast/matmul/linear_shapes.hpp"
#include "fast/matmul/plan.hpp"
#include "fast/permute/contiguous.hpp"

namespace samebits {
namespace {

using namespace fast;
using fast::matmul::Right;

Right transposed(const ConstView& weight) { return Right::of(weight).transposed(); }
Right transposed(const PackedWeights& weight) { return Right::of(WeightStore::of(weight).matrix); }

template <class Weight>
void multiply(const ConstView& input, const Weight& weight, const OptionalBias& bias, Fused fused, const View& output,
              const Options& options) {
  const Shape shape = linear_shape(input.shape(), weight.shape());
  with_call(options, fused, [&](const Call& call) {
    const Region bias_region = checked_bias(bias, weight.shape());
    checked_output("output", output, shape, {checked_input("input", input), checked_weight(weight), bias_region});
    fast::matmul::run(call, input, transposed(weight), Contiguous(call, bias).data(), output.data());
  });
}

}  // namespace

Shape linear_shape(const Shape& input, const Shape& weight) {
  check_linear_rows("input", input, weight, 1);
  return with_columns(input, weight[0]);
}

void linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, Fused fused, const View& output,
            const Options& options) {
  multiply(input, weight, bias, fused, output, options);
}

Tensor linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, Fused fused,
              const Options& options) {
  Tensor output = Tensor::uninitialized(linear_shape(input.shape(), weight.shape()));
  linear(input, weight, bias, fused, output, options);
  return output;
}

void linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const View& output,
            const Options& options) {
  linear(input, weight, bias, Fused::no, output, options);
}

Tensor linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const Options& options) {
  return linear(input, weight, bias, Fused::no, options);
}

void linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, Fused fused,
            const View& output, const Options& options) {
  multiply(input, weight, bias, fused, output, options);
}

Tensor linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, Fused fused,
              const Options& options) {
  Tensor output = Tensor::uninitialized(linear_shape(input.shape(), weight.shape()));
  linear(input, weight, bias, fused, output, options);
  return output;
}

void linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const View& output,
            const Options& options) {
  linear(input, weight, bias, Fused::no, output, options);
}

Tensor linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const Options& options) {
  return linear(input, weight, bias, Fused::no, options);
}

Shape linear_input_grad_shape(const Shape& dy, const Shape& weight) {
  check_linear_rows("dy", dy, weight, 0);
  return with_columns(dy, weight[1]);
}

void linear_input_grad(const ConstView& dy, const ConstView& weight, Fused fused, const View& dx,
                       const Options& options) {
  const Shape shape = linear_input_grad_shape(dy.shape(), weight.shape());
  with_call(options, fused, [&](const Call& call) {
    checked_output("dx", dx, shape, {checked_input("dy", dy), checked_weight(weight)});
    fast::matmul::run(call, dy, Right::of(weight), nullptr, dx.data());
  });
}

Tensor linear_input_grad(const ConstView& dy, const ConstView& weight, Fused fused, const Options& options) {
  Tensor dx = Tensor::uninitialized(linear_input_grad_shape(dy.shape(), weight.shape()));
  linear_input_grad(dy, weight, fused, dx, options);
  return dx;
}

void linear_input_grad(const ConstView& dy, const ConstView& weight, const View& dx, const Options& options) {
  linear_input_grad(dy, weight, Fused::no, dx, options);
}

Tensor linear_input_grad(const ConstView& dy, const ConstView& weight, const Options& options) {
  return linear_input_grad(dy, weight, Fused::no, options);
}

}  // namespace samebits
