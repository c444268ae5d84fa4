// The loops that one would write first: one thread, no blocking, and whatever the compiler makes of them.

#include <algorithm>
#include <cmath>

#include "bench/harness/contender.hpp"
#include "samebits/group.hpp"

namespace bench {
namespace {

using std::int64_t;

constexpr int64_t kGroup = samebits::kDefaultGroup;

float* gather(const float* from, float* to, std::span<const int64_t> extents, std::span<const int64_t> strides) {
  const int64_t extent = extents[0], stride = strides[0];
  if (extents.size() == 1) {
    for (int64_t index = 0; index < extent; ++index) to[index] = from[index * stride];
    return to + extent;
  }
  for (int64_t index = 0; index < extent; ++index) {
    to = gather(from + index * stride, to, extents.subspan(1), strides.subspan(1));
  }
  return to;
}

Extents source_strides(const Problem& problem) {
  const Extents& shape = problem.x.shape();
  Extents strides;
  for (const int64_t axis : problem.axes) {
    strides.push_back(1);
    for (std::size_t inner = axis + 1; inner < shape.size(); ++inner) strides.back() *= shape[inner];
  }
  return strides;
}

float add_up(const float* terms, int64_t count, float total) {
  for (int64_t index = 0; index < count; ++index) total += terms[index];
  return total;
}

void add_rows(const float* x, int64_t rows, int64_t columns, float* totals) {
  if (columns == 1) {
    *totals = add_up(x, rows, 0);
    return;
  }
  std::fill_n(totals, columns, 0.0F);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) totals[column] += x[row * columns + column];
  }
}

void strict_sum(const Problem& problem) {
  const auto [outer, length, inner] = problem.sum;
  for (int64_t block = 0; block < outer; ++block) {
    add_rows(problem.x.data() + block * length * inner, length, inner, problem.output.data() + block * inner);
  }
}

void grouped_sum(const Problem& problem) {
  const auto [outer, length, inner] = problem.sum;
  const int64_t runs = (length + kGroup - 1) / kGroup;
  std::vector<float> sums(runs * inner);
  for (int64_t block = 0; block < outer; ++block) {
    const float* x = problem.x.data() + block * length * inner;
    for (int64_t run = 0; run < runs; ++run) {
      add_rows(x + run * kGroup * inner, std::min(kGroup, length - run * kGroup), inner, &sums[run * inner]);
    }
    for (int64_t gap = 1; gap < runs; gap *= 2) {
      for (int64_t run = 0; run + gap < runs; run += 2 * gap) {
        for (int64_t cell = run * inner; cell < (run + 1) * inner; ++cell) sums[cell] += sums[cell + gap * inner];
      }
    }
    std::copy_n(sums.begin(), inner, problem.output.data() + block * inner);
  }
}

void bias_gradient(const Problem& problem) {
  const Layer& layer = problem.layer;
  const int64_t cells = layer.height * layer.width;
  std::ranges::fill(problem.output.values(), 0.0F);
  for (int64_t plane = 0; plane < layer.images * layer.channels; ++plane) {
    float& total = problem.output.data()[plane % layer.channels];
    total = add_up(problem.x.data() + plane * cells, cells, total);
  }
}

template <class Fold>
void pool(const Problem& problem, float start, float divisor, Fold fold) {
  const Layer layer = problem.layer;
  float* output = problem.output.data();
  for (int64_t plane = 0; plane < layer.images * layer.channels; ++plane) {
    const float* x = problem.x.data() + plane * layer.height * layer.width;
    for (int64_t cell = 0; cell < layer.output_height * layer.output_width; ++cell) {
      const int64_t top = cell / layer.output_width * layer.stride - layer.padding;
      const int64_t left = cell % layer.output_width * layer.stride - layer.padding;
      const int64_t bottom = std::min(top + layer.kernel, layer.height);
      const int64_t right = std::min(left + layer.kernel, layer.width);
      float value = start;
      for (int64_t row = std::max<int64_t>(top, 0); row < bottom; ++row) {
        for (int64_t column = std::max<int64_t>(left, 0); column < right; ++column) {
          value = fold(value, x[row * layer.width + column]);
        }
      }
      *output++ = value / divisor;
    }
  }
}

// Calls `product(x, weight, y)` with the positions of every product of a convolution that lies inside the input.
template <class Product>
void for_each_product(const Layer layer, Product product) {
  const int64_t inputs = layer.channels / layer.groups, taps = layer.kernel * layer.kernel;
  const auto first_inside = [&](int64_t offset) {
    return std::max<int64_t>(layer.stride - 1 - offset, 0) / layer.stride;
  };
  for (int64_t plane = 0; plane < layer.images * layer.outputs; ++plane) {
    const int64_t output = plane % layer.outputs;
    const int64_t first = plane / layer.outputs * layer.channels + output / (layer.outputs / layer.groups) * inputs;
    for (int64_t tap = 0; tap < inputs * taps; ++tap) {
      const int64_t down = tap % taps / layer.kernel - layer.padding, across = tap % layer.kernel - layer.padding;
      const int64_t rows = std::min(layer.output_height, first_inside(down - layer.height));
      const int64_t columns = std::min(layer.output_width, first_inside(across - layer.width));
      const int64_t source = (first + tap / taps) * layer.height + down, left = first_inside(across);
      for (int64_t row = first_inside(down); row < rows; ++row) {
        const int64_t x = (source + row * layer.stride) * layer.width + across;
        const int64_t y = (plane * layer.output_height + row) * layer.output_width;
        for (int64_t column = left; column < columns; ++column) {
          product(x + column * layer.stride, output * inputs * taps + tap, y + column);
        }
      }
    }
  }
}

template <class Product>
void for_each_product(const Problem& problem, Product product) {
  const Layer layer = problem.layer;
  std::ranges::fill(problem.output.values(), 0.0F);
  if (!problem.is_linear()) return for_each_product(layer, product);
  for (int64_t y = 0; y < layer.images * layer.outputs; ++y) {
    const int64_t x = y / layer.outputs * layer.channels, weight = y % layer.outputs * layer.channels;
    for (int64_t channel = 0; channel < layer.channels; ++channel) product(x + channel, weight + channel, y);
  }
}

void convolve(const Problem& problem) {
  const float *x = problem.x.data(), *weight = problem.weight.data(), *dy = problem.dy.data();
  float* output = problem.output.data();
  if (problem.operation == Operation::conv) {
    for_each_product(problem, [=](int64_t i, int64_t w, int64_t o) { output[o] += x[i] * weight[w]; });
  } else if (problem.operation == Operation::weight_grad) {
    for_each_product(problem, [=](int64_t i, int64_t w, int64_t o) { output[w] += dy[o] * x[i]; });
  } else {
    for_each_product(problem, [=](int64_t i, int64_t w, int64_t o) { output[i] += dy[o] * weight[w]; });
  }
}

}  // namespace

Entry plain_loop(const Problem& problem, int) {
  const auto maximum = [](float best, float value) { return std::max(best, value); };
  const auto count = static_cast<float>(problem.layer.kernel * problem.layer.kernel);
  switch (problem.operation) {
    case Operation::permute:
      return Contender{timer([&problem, strides = source_strides(problem)] {
        gather(problem.x.data(), problem.output.data(), problem.output.shape(), strides);
      })};
    case Operation::sum:
      return Contender{timer([&] { problem.grouped ? grouped_sum(problem) : strict_sum(problem); })};
    case Operation::max_pool:
      return Contender{timer([&problem, maximum] { pool(problem, -INFINITY, 1, maximum); })};
    case Operation::avg_pool:
      return Contender{timer([&problem, count] { pool(problem, 0, count, std::plus()); }), Agreement::other_order};
    case Operation::bias_grad:
      return Contender{timer([&] { bias_gradient(problem); }), Agreement::other_order};
    case Operation::matmul:
    case Operation::max_pool_grad:
    case Operation::avg_pool_grad:
      return std::nullopt;
    default:
      return Contender{timer([&] { convolve(problem); }), problem.operation == Operation::conv && !problem.fused
                                                              ? Agreement::same_bits
                                                              : Agreement::other_order};
  }
}

}  // namespace bench
