#include "properties/callers/samples.hpp"

#include <limits>

#include "samebits/samebits.hpp"

namespace samebits::properties {
namespace {

// The first quarter is subnormal, and the end holds the infinities.
Tensor sensitive_tensor(const Shape& shape, std::uint64_t seed) {
  const std::int64_t count = element_count(shape);
  std::vector<float> values = make_values(ValueKind::normal, count, seed);
  std::ranges::copy(make_values(ValueKind::subnormal, count / 4, seed), values.begin());
  if (shape.size() == 4 && seed == 0) {
    values[count - 2] = std::numeric_limits<float>::infinity();
    values[count - 1] = -std::numeric_limits<float>::infinity();
  }
  return Tensor(ConstView(values.data(), shape));
}

std::vector<Sample> make_samples() {
  std::vector<Sample> all;
  const auto add = [&](const char* name, const std::vector<Shape>& inputs, const Shape& output,
                       const Sample::Function& run) { all.emplace_back(name, inputs, output, run); };
  const Shape images{4, 24, 83, 85};
  const Shape pooled{4, 24, 42, 43};
  const PoolWindow pool{3, 2, 1};
  const Shape layer{4, 16, 23, 25};
  const Shape weight{16, 16, 3, 3};
  const ConvWindow same{.padding = 1};

  add("permute", {images}, {4, 83, 85, 24}, [](auto& in, auto& out, auto& options) {
    permute(in[0], {0, 2, 3, 1}, out, options);
  });
  add("strict sum", {{1 << 20}}, {}, [](auto& in, auto& out, auto& options) { sum(in[0], {}, out, options); });
  add("grouped sum", {{1 << 20}}, {},
      [](auto& in, auto& out, auto& options) { sum(in[0], {.order = SumOrder::grouped}, out, options); });
  add("row sums", {images}, {4, 24, 83},
      [](auto& in, auto& out, auto& options) { sum(in[0], {.axes = Axes{3}}, out, options); });
  add("max pool", {images}, pooled,
      [=](auto& in, auto& out, auto& options) { max_pool2d(in[0], {pool}, out, options); });
  add("average pool", {images}, pooled,
      [=](auto& in, auto& out, auto& options) { avg_pool2d(in[0], {pool}, out, options); });
  add("average pool gradient", {pooled}, images,
      [=](auto& in, auto& out, auto& options) { avg_pool2d_grad(in[0], {pool}, out, options); });
  add("bias gradient", {images}, {24},
      [](auto& in, auto& out, auto& options) { conv2d_bias_grad(in[0], kDefaultGroup, out, options); });
  add("convolution", {layer, weight, {16}}, layer,
      [=](auto& in, auto& out, auto& options) { conv2d(in[0], in[1], in[2], same, out, options); });
  add("weight gradient", {layer, layer}, weight, [=](auto& in, auto& out, auto& options) {
    conv2d_weight_grad(in[0], in[1], {3, same}, out, options);
  });
  add("input gradient", {layer, weight}, {4, 16, 45, 50}, [](auto& in, auto& out, auto& options) {
    conv2d_input_grad(in[0], in[1], {.stride = 2, .padding = 1}, out, options);
  });
  add("linear", {{70, 250}, {190, 250}, {190}}, {70, 190},
      [](auto& in, auto& out, auto& options) { linear(in[0], in[1], in[2], out, options); });
  add("batch normalisation", {images, {24}, {24}}, images,
      [variance = Tensor({24}, 0.3F)](auto& in, auto& out, auto& options) {
        batch_norm(in[0], {in[1], variance, in[2]}, out, options);
      });
  add("exp", {pooled}, pooled, [](auto& in, auto& out, auto& options) { samebits::exp(in[0], out, options); });
  return all;
}

}  // namespace

Sample::Sample(std::string sample_name, const std::vector<Shape>& input_shapes, const Shape& output_shape,
               Function function)
    : name(std::move(sample_name)), run(std::move(function)), expected(output_shape) {
  for (const Shape& shape : input_shapes) tensors.push_back(sensitive_tensor(shape, tensors.size()));
  run(inputs(), expected, {.threads = 1});
}

void Sample::require_usual_bits(const Options& options) const {
  Tensor output(expected.shape(), 123.0F);
  run(inputs(), output, options);
  require_same_bits(output.values(), expected.values(), name);
}

const std::vector<Sample>& samples() {
  static const std::vector<Sample> all = make_samples();
  return all;
}

void require_usual_bits_everywhere(Options options) {
  for (const Isa isa : {Isa::portable, Isa::avx2, Isa::avx512}) {
    if (!is_supported(isa)) continue;
    options.isa = isa;
    for (const Sample& sample : samples()) sample.require_usual_bits(options);
  }
}

}  // namespace samebits::properties
