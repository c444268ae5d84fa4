// The bias and weight gradients: the mirror's one traversal, with two readers.
#include <cstdint>
#include <iterator>
#include <utility>

#include "reference/mirrored/convert.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/conv_layer.hpp"
#include "reference/ops/linear.hpp"
#include "reference/spec/kernel_parameter_gradient.hpp"

namespace samebits::reference::mirrored {
namespace {

using model::F32;
using model::Nat;
using model::U32;
namespace doc = spec::kernel_parameter_gradient;

// The traversal reads only these fields. The others describe a square window to a reader, and ours carry their own.
doc::Work<Nat> work_over(const Images& dy, std::int64_t group) {
  doc::Work<Nat> work;
  work.images = Nat(dy.count);
  work.outputs = Nat(dy.channels);
  work.rows = Nat(dy.height);
  work.columns = Nat(dy.width);
  work.group = Nat(group);
  return work;
}

struct WeightReader {
  const ConvLayer* layer;
  const Tensor* x;
  const Tensor* dy;
};

std::pair<WeightReader, F32> weight_at(WeightReader reader, const doc::Context<Nat>& context, const Nat& position) {
  model::ReadMeter::count_read();
  const ConvLayer& layer = *reader.layer;
  const std::int64_t image = context.image.to_uint64();
  const std::int64_t element = context.element.to_uint64();
  const std::int64_t kernel_height = layer.window.rows.kernel;
  const std::int64_t kernel_width = layer.window.columns.kernel;
  const std::int64_t kx = element % kernel_width;
  const std::int64_t ky = element / kernel_width % kernel_height;
  const std::int64_t c = element / kernel_width / kernel_height % layer.group_inputs;
  const std::int64_t o = element / kernel_width / kernel_height / layer.group_inputs;
  const std::int64_t row = position.to_uint64() / layer.output.width;
  const std::int64_t column = position.to_uint64() % layer.output.width;
  return {reader, F32(layer.output.sample(*reader.dy, image, o, row, column) *
                      layer.under_tap(*reader.x, image, o, row, column, c, ky, kx))};
}

Tensor to_tensor(const Extents& shape, const doc::Storage::Buffer<F32>& buffer) {
  Tensor tensor{shape, to_floats(buffer.cells())};
  for (Real& value : tensor.values) value = canonical(value);
  return tensor;
}

// Each row becomes an image of one cell.
Tensor rows_as_images(const char* argument, const Tensor& tensor) {
  check_tensor(argument, tensor);
  const Rows rows(argument, tensor.shape);
  return {{rows.count, rows.width, 1, 1}, tensor.values};
}

}  // namespace

Tensor conv2d_bias_grad(const Tensor& dy, std::int64_t group) {
  check_tensor("dy", dy);
  check_group(group);
  const Images images = Images::of("dy", dy.shape);
  if (dy.values.empty()) return zeros<Real>({images.channels});  // its other extents need not fit a word
  check_fits_mirror("dy", std::ssize(dy.values));
  const MirrorRun run(dy.values.size());
  const auto empty = doc::Storage::filled(F32(0.0F), U32(images.channels));
  const auto result = doc::bias(work_over(images, group), to_array(dy.values), empty).second;
  return to_tensor({images.channels}, result);
}

Tensor conv2d_weight_grad(const Tensor& x, const Tensor& dy, const Window& window, std::int64_t groups,
                          std::int64_t group) {
  check_tensor("x", x);
  check_tensor("dy", dy);
  check_group(group);
  const ConvLayer layer = ConvLayer::of_weight_grad(x.shape, dy.shape, window, groups);
  const std::int64_t count = element_count(layer.weight_shape());
  check_fits_mirror("the weights", count);
  if (dy.values.empty()) return zeros<Real>(layer.weight_shape());
  const MirrorRun run(static_cast<double>(count) * dy.values.size() / layer.output.channels);
  const doc::Work<Nat> work = work_over(layer.output, group);
  const auto result = doc::written(&weight_at, Nat(count), Nat(0), U32(0), work,
                                   doc::Grouped::ranges(work.rows, work.columns, work.group),
                                   WeightReader{&layer, &x, &dy}, doc::Storage::filled(F32(0.0F), U32(count)))
                          .second;
  return to_tensor(layer.weight_shape(), result);
}

Tensor linear_bias_grad(const Tensor& dy) { return mirrored::conv2d_bias_grad(rows_as_images("dy", dy)); }

Tensor linear_weight_grad(const Tensor& x, const Tensor& dy) {
  return {linear_weight_grad_shape(x.shape, dy.shape),
          mirrored::conv2d_weight_grad(rows_as_images("x", x), rows_as_images("dy", dy), {}).values};
}

}  // namespace samebits::reference::mirrored
