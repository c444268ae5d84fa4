// Eigen's Tensor module, on its thread pool, with channels last for images. Every expression costs seconds to compile,
// so problems are brought to a few ranks.

#define EIGEN_USE_THREADS
#include <map>
#include <unsupported/Eigen/CXX11/Tensor>

#include "bench/harness/contender.hpp"

namespace bench {
namespace {

using Eigen::Index;
using Eigen::ThreadPoolDevice;
template <int kRank>
using Map = Eigen::TensorMap<Eigen::Tensor<float, kRank, Eigen::RowMajor>, Eigen::Aligned>;
// Axes that are known at compile time let Eigen vectorise a reduction.
template <Index... kAxes>
using Over = Eigen::IndexList<Eigen::type2index<kAxes>...>;

ThreadPoolDevice device_with(int threads) {
  static std::map<int, Eigen::ThreadPool> pools;
  return {&pools.try_emplace(threads, threads).first->second, threads};
}

template <class Output, class Expression, class Device>
auto assignment(Output output, const Expression& expression, const Device& device) {
  return timer([=]() mutable { output.device(device) = expression(); });
}

// Lower ranks get leading axes of extent 1.
template <int kRank, class Device>
Contender permute(const Problem& problem, const Device& device) {
  const Index added = kRank - std::ssize(problem.axes);
  std::array<Index, kRank> from, to, axes;
  for (Index axis = 0; axis < kRank; ++axis) {
    from[axis] = axis < added ? 1 : problem.x.shape()[axis - added];
    to[axis] = axis < added ? 1 : problem.output.shape()[axis - added];
    axes[axis] = axis < added ? axis : problem.axes[axis - added] + added;
  }
  const Map<kRank> x(problem.x.data(), from);
  return {assignment(
      Map<kRank>(problem.output.data(), to), [=] { return x.shuffle(axes); }, device)};
}

template <class Axes, int kRank, int kOutputRank, class Device>
Contender add(const Map<kRank>& x, const Map<kOutputRank>& output, const Device& device) {
  return {assignment(
              output, [=] { return x.sum(Axes()); }, device),
          Agreement::other_order};
}

Contender sum(const Problem& problem, const ThreadPoolDevice& device) {
  const auto [outer, length, inner] = problem.sum;
  float *x = problem.x.data(), *output = problem.output.data();
  if (inner > 1) return add<Over<1>>(Map<3>(x, outer, length, inner), Map<2>(output, outer, inner), device);
  if (outer > 1) return add<Over<1>>(Map<2>(x, outer, length), Map<1>(output, outer), device);
  if (device.numThreads() == 1) return add<Over<0>>(Map<1>(x, length), Map<0>(output), Eigen::DefaultDevice());
  return add<Over<0>>(Map<1>(x, length), Map<0>(output), device);
}

// `[N, positions, KH, KW, C]`. Eigen calls the last axis of a row-major plane its rows; the windows are square.
auto patches_of(const Map<4>& images, const Layer& layer, float pad) {
  const Index padding = layer.padding;
  return images.extract_image_patches(layer.kernel, layer.kernel, layer.stride, layer.stride, 1, 1, 1, 1, padding,
                                      padding, padding, padding, pad);
}

Map<4> images_in(const Array& array, const Layer& layer) {
  return {array.data(), layer.images, layer.height, layer.width, layer.channels};
}

Contender pool(const Problem& problem, const ThreadPoolDevice& device) {
  const Layer layer = problem.layer;
  const Array x = to_channels_last(problem.x), result = to_channels_last(problem.output);
  const auto call = [=, is_max = problem.operation == Operation::max_pool] {
    const Map<4> images = images_in(x, layer);
    Map<3> output(result.data(), layer.images, layer.output_height * layer.output_width, layer.channels);
    if (is_max) {
      output.device(device) = patches_of(images, layer, -INFINITY).maximum(Over<2, 3>());
    } else {
      const auto count = static_cast<float>(layer.kernel * layer.kernel);
      output.device(device) = patches_of(images, layer, 0).sum(Over<2, 3>()) / count;
    }
  };
  return {timer(call), peer_agreement(problem), [&problem, result] { from_channels_last(result, problem.output); }};
}

// Eigen has no inverse of its patches, so this is a loop.
void add_patches_to_images(const float* patch, const Array& images, const Layer& layer) {
  std::ranges::fill(images.values(), 0.0F);
  const Index positions = layer.output_height * layer.output_width;
  for (Index window = 0; window < layer.images * positions; ++window) {
    const Index top = window % positions / layer.output_width * layer.stride - layer.padding;
    const Index left = window % layer.output_width * layer.stride - layer.padding;
    float* image = images.data() + window / positions * layer.height * layer.width * layer.channels;
    for (Index row = top; row < top + layer.kernel; ++row) {
      for (Index column = left; column < left + layer.kernel; ++column, patch += layer.channels) {
        if (row < 0 || row >= layer.height || column < 0 || column >= layer.width) continue;
        float* cell = image + (row * layer.width + column) * layer.channels;
        for (Index channel = 0; channel < layer.channels; ++channel) cell[channel] += patch[channel];
      }
    }
  }
}

// Each of the three operations is one contraction among the patches, the weights and the output's rows.
Contender convolve(const Problem& problem, const ThreadPoolDevice& device) {
  const Layer layer = problem.layer;
  const Operation operation = problem.operation;
  const Array x = to_channels_last(problem.x), weight = to_channels_last(problem.weight);
  const Array y = to_channels_last(problem.dy);
  const Index windows = y.size() / layer.outputs, taps = weight.size() / layer.outputs;
  const bool pointwise = layer.kernel == 1 && layer.stride == 1 && layer.padding == 0;
  const Array patches = pointwise ? x : Array({windows, taps});
  const auto call = [=] {
    const auto contract = [&](Map<2> product, const Map<2>& left, Index left_axis, const Map<2>& right, Index axis) {
      product.device(device) = left.contract(right, std::array{Eigen::IndexPair<Index>(left_axis, axis)});
    };
    if (!pointwise && operation != Operation::input_grad) {
      const Map<4> images = images_in(x, layer);
      Map<5>(patches.data(), layer.images, windows / layer.images, layer.kernel, layer.kernel, layer.channels)
          .device(device) = patches_of(images, layer, 0);
    }
    const Map<2> p(patches.data(), windows, taps), w(weight.data(), layer.outputs, taps);
    const Map<2> rows(y.data(), windows, layer.outputs);
    if (operation == Operation::conv) return contract(rows, p, 1, w, 1);
    if (operation == Operation::weight_grad) return contract(w, rows, 0, p, 0);
    contract(p, rows, 1, w, 0);
    if (!pointwise) add_patches_to_images(patches.data(), x, layer);
  };
  const Array result = operation == Operation::conv ? y : operation == Operation::weight_grad ? weight : x;
  return {timer(call), Agreement::other_order, [&problem, result] { from_channels_last(result, problem.output); }};
}

Contender multiply(const Problem& problem, const ThreadPoolDevice& device) {
  const auto call = [&problem, device] {
    using Matrix = Eigen::TensorMap<Eigen::Tensor<float, 2, Eigen::RowMajor>>;
    const auto [batches, m, k, n, left_turned, right_turned] = problem.product;
    for (Index batch = 0; batch < batches; ++batch) {
      const Matrix left(problem.x.data() + batch * m * k, left_turned ? k : m, left_turned ? m : k);
      const Matrix right(problem.weight.data() + batch * k * n, right_turned ? n : k, right_turned ? k : n);
      Matrix(problem.output.data() + batch * m * n, m, n).device(device) =
          left.contract(right, std::array{Eigen::IndexPair<Index>(left_turned ? 0 : 1, right_turned ? 1 : 0)});
    }
  };
  return {timer(call), Agreement::other_order};
}

}  // namespace

Entry eigen(const Problem& problem, int threads) {
  const ThreadPoolDevice device = device_with(threads);
  const Layer& layer = problem.layer;
  if (problem.operation == Operation::permute) {
    const std::size_t rank = problem.axes.size();
    // Eigen's quickest tiny call is on no pool at all.
    if (rank <= 2) return threads == 1 ? permute<2>(problem, Eigen::DefaultDevice()) : permute<2>(problem, device);
    if (rank <= 4) return permute<4>(problem, device);
    return rank <= 6 ? Entry(permute<6>(problem, device)) : std::nullopt;
  }
  if (problem.operation == Operation::sum) return sum(problem, device);
  if (problem.operation == Operation::bias_grad) {
    return add<Over<0, 2>>(Map<3>(problem.x.data(), layer.images, layer.channels, layer.height * layer.width),
                           Map<1>(problem.output.data(), layer.channels), device);
  }
  if (problem.operation == Operation::matmul) return multiply(problem, device);
  if (problem.is_pooling_gradient()) return std::nullopt;
  if (problem.is_pooling()) return pool(problem, device);
  return layer.groups == 1 ? Entry(convolve(problem, device)) : std::nullopt;
}

std::string eigen_version() {
  return std::to_string(EIGEN_WORLD_VERSION) + "." + std::to_string(EIGEN_MAJOR_VERSION) + "." +
         std::to_string(EIGEN_MINOR_VERSION) + ", AVX2 with FMA";
}

}  // namespace bench
