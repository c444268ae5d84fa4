// oneDNN on OpenMP. Inputs and weights are reordered beforehand to the layouts that its primitive asks for.

#include <omp.h>

#include <numeric>

#include "bench/harness/contender.hpp"
#include "properties/support/onednn.hpp"

namespace bench {
namespace {

using dnnl::memory;
using namespace samebits::onednn;
using Tag = memory::format_tag;
constexpr auto kFloat = memory::data_type::f32;

memory row_major(const Array& array, const Extents& shape) {
  return {samebits::onednn::row_major(shape), cpu(), array.data()};
}

void reorder(memory from, memory to) {
  dnnl::stream stream(cpu());
  dnnl::reorder(from, to).execute(stream, from, to);
  stream.wait();
}

// An argument of a primitive, and the row-major memory that it stands for.
struct Operand {
  int role;
  memory plain;
};

// The last operand is the result.
Contender prepare(const Problem& problem, int threads, const dnnl::primitive_desc_base& descriptor,
                  const std::vector<Operand>& operands) {
  std::unordered_map<int, memory> arguments;
  std::vector<Array> storage;
  for (const auto& [role, plain] : operands) {
    const memory::desc wanted = descriptor.query_md(dnnl::query::exec_arg_md, role);
    arguments[role] = plain;
    if (wanted == plain.get_desc()) continue;
    storage.emplace_back(Extents{static_cast<std::int64_t>(wanted.get_size() / sizeof(float))});
    reorder(plain, arguments[role] = memory(wanted, cpu(), storage.back().data()));
  }
  const auto time = timer(
      [primitive = dnnl::primitive(descriptor.get()), stream = dnnl::stream(cpu()), arguments, storage]() mutable {
        primitive.execute(stream, arguments);
        stream.wait();
      });
  return {[threads, time = time](std::int64_t warm_ups, std::int64_t calls) mutable {
            omp_set_num_threads(threads);
            return time(warm_ups, calls);
          },
          peer_agreement(problem),
          [result = arguments[operands.back().role], plain = operands.back().plain] {
            if (result != plain) reorder(result, plain);
          }};
}

Contender permute(const Problem& problem, int threads) {
  const Extents& shape = problem.x.shape();
  Extents strides;
  for (const std::int64_t axis : problem.axes) {
    strides.push_back(std::reduce(shape.begin() + axis + 1, shape.end(), std::int64_t{1}, std::multiplies()));
  }
  const memory from({problem.output.shape(), kFloat, strides}, cpu(), problem.x.data());
  const memory to = row_major(problem.output, problem.output.shape());
  return prepare(problem, threads, dnnl::reorder::primitive_desc(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

Entry sum(const Problem& problem, int threads, const Extents& shape, const Extents& kept) {
  if (shape == kept) return std::nullopt;  // oneDNN refuses a reduction that adds nothing.
  const memory x = row_major(problem.x, shape), y = row_major(problem.output, kept);
  const auto sum = describe<dnnl::reduction>(dnnl::algorithm::reduction_sum, x.get_desc(), y.get_desc(), 0.0F, 0.0F);
  return prepare(problem, threads, sum, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

Contender pool(const Problem& problem, int threads, Tag layout) {
  const Layer& layer = problem.layer;
  const Extents &input = problem.x.shape(), &output = problem.output.shape(), padding(2, layer.padding);
  const auto algorithm = problem.operation == Operation::max_pool ? dnnl::algorithm::pooling_max
                                                                  : dnnl::algorithm::pooling_avg_include_padding;
  const auto pooling =
      describe<Pooling>(dnnl::prop_kind::forward_inference, algorithm, memory::desc(input, kFloat, layout),
                        memory::desc(output, kFloat, layout), Extents(2, layer.stride), Extents(2, layer.kernel),
                        Extents(2, 0), padding, padding);
  return prepare(problem, threads, pooling,
                 {{DNNL_ARG_SRC, row_major(problem.x, input)}, {DNNL_ARG_DST, row_major(problem.output, output)}});
}

// Convolutions and inner products differ only in their classes and in `with_arguments(use, x, weight, y)`, which
// calls `use` with what describes a pass.
template <class Forward, class WeightGradient, class InputGradient>
Contender layer_pass(const Problem& problem, int threads, Tag layout, const auto& with_arguments) {
  Extents weight_shape = problem.weight.shape();
  if (const std::int64_t groups = problem.layer.groups; groups > 1) {
    weight_shape[0] /= groups;
    weight_shape.insert(weight_shape.begin(), groups);
  }
  const Extents &x_shape = problem.x.shape(), &y_shape = problem.dy.shape();
  const memory::desc x(x_shape, kFloat, layout), weight(weight_shape, kFloat, Tag::any), y(y_shape, kFloat, layout);
  const auto forward = [&](dnnl::prop_kind kind) {
    return with_arguments([&](const auto&... arguments) { return describe<Forward>(kind, arguments...); }, x, weight,
                          y);
  };
  const auto backward = [&]<class Pass>(std::type_identity<Pass>) {
    const auto hint = forward(dnnl::prop_kind::forward_training);
    return with_arguments([&](const auto&... arguments) { return describe_backward<Pass>(hint, arguments...); }, x,
                          weight, y);
  };
  const Operand source{DNNL_ARG_SRC, row_major(problem.x, x_shape)};
  const Operand weights{DNNL_ARG_WEIGHTS, row_major(problem.weight, weight_shape)};
  const Operand dy{DNNL_ARG_DIFF_DST, row_major(problem.dy, y_shape)};
  if (problem.operation == Operation::conv) {
    return prepare(problem, threads, forward(dnnl::prop_kind::forward_inference),
                   {source, weights, {DNNL_ARG_DST, row_major(problem.output, y_shape)}});
  }
  if (problem.operation == Operation::weight_grad) {
    return prepare(problem, threads, backward(std::type_identity<WeightGradient>()),
                   {source, dy, {DNNL_ARG_DIFF_WEIGHTS, row_major(problem.output, weight_shape)}});
  }
  return prepare(problem, threads, backward(std::type_identity<InputGradient>()),
                 {weights, dy, {DNNL_ARG_DIFF_SRC, row_major(problem.output, x_shape)}});
}

Contender convolve(const Problem& problem, int threads, Tag layout) {
  const Extents stride(2, problem.layer.stride), padding(2, problem.layer.padding);
  return layer_pass<dnnl::convolution_forward, dnnl::convolution_backward_weights, dnnl::convolution_backward_data>(
      problem, threads, layout, [&](const auto& use, const auto&... layouts) {
        return use(dnnl::algorithm::convolution_direct, layouts..., stride, padding, padding);
      });
}

Contender inner_product(const Problem& problem, int threads) {
  return layer_pass<dnnl::inner_product_forward, dnnl::inner_product_backward_weights,
                    dnnl::inner_product_backward_data>(
      problem, threads, Tag::any, [](const auto& use, const auto&... layouts) { return use(layouts...); });
}

Contender multiply(const Problem& problem, int threads) {
  const auto [batches, m, k, n, left_is_transposed, right_is_transposed] = problem.product;
  const auto matrices = [count = batches](const Array& array, std::int64_t rows, std::int64_t columns,
                                          bool transposed) {
    return memory({{count, rows, columns}, kFloat, transposed ? Tag::acb : Tag::abc}, cpu(), array.data());
  };
  const memory a = matrices(problem.x, m, k, left_is_transposed),
               b = matrices(problem.weight, k, n, right_is_transposed);
  const memory c = matrices(problem.output, m, n, false);
  return prepare(problem, threads, describe<dnnl::matmul>(a.get_desc(), b.get_desc(), c.get_desc()),
                 {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
}

}  // namespace

Entry onednn(const Problem& problem, int threads) {
  omp_set_num_threads(threads);  // A primitive is planned for the threads that there are when it is made.
  const auto [outer, length, inner] = problem.sum;
  if (problem.operation == Operation::permute) return permute(problem, threads);
  if (problem.operation == Operation::sum) return sum(problem, threads, {outer, length, inner}, {outer, 1, inner});
  if (problem.operation == Operation::bias_grad) {
    return sum(problem, threads, problem.x.shape(), {1, problem.layer.channels, 1, 1});
  }
  if (problem.operation == Operation::matmul) return multiply(problem, threads);
  if (problem.is_pooling_gradient()) return std::nullopt;
  if (problem.is_pooling()) {
    return pool(problem, threads, __builtin_cpu_supports("avx512f") ? Tag::nChw16c : Tag::nChw8c);
  }
  return problem.is_linear() ? inner_product(problem, threads) : convolve(problem, threads, Tag::any);
}

Entry onednn_channels_last(const Problem& problem, int threads) {
  omp_set_num_threads(threads);
  return problem.is_pooling() ? Entry(pool(problem, threads, Tag::nhwc)) : std::nullopt;
}

std::string onednn_version() {
  const dnnl::version_t& version = *dnnl::version();
  const auto isa = dnnl::get_effective_cpu_isa();
  const bool wide = (static_cast<int>(isa) & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core;
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." + std::to_string(version.patch) +
         (wide ? ", AVX-512" : ", AVX2");
}

}  // namespace bench
