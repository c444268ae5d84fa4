#include "cli/fixed_cases/cases.hpp"

#include "cli/engines/operations.hpp"

namespace samebits::cli {
namespace {

using enum Fill;

struct AxesCase {
  Shape shape;
  std::optional<Axes> axes = std::nullopt;
  Fill fill = ordinary;
  std::int64_t group = kDefaultGroup;
};

std::vector<AxesCase> permute_cases(CaseSet set) {
  if (set == CaseSet::layers)
    return {{{8, 64, 56, 56}, Axes{0, 2, 3, 1}}, {{2, 128, 12, 64}, Axes{0, 2, 1, 3}}, {{4096, 3, 3}, Axes{0, 2, 1}}};
  return {{{2, 19, 13, 11}, Axes{0, 2, 3, 1}, special}, {{67, 131}, Axes{1, 0}},
          {{3, 10, 4, 24}, Axes{0, 2, 1, 3}},           {{2, 17, 23, 3}, Axes{0, -1, 1, 2}},
          {{2, 3, 2, 3, 2, 3}, Axes{5, 3, 1, 4, 2, 0}}, {{4, 0, 3}, Axes{2, 1, 0}}};
}

std::vector<AxesCase> sum_cases(CaseSet set) {
  if (set == CaseSet::layers) return {{{4, 64, 56, 56}}, {{8, 64, 28, 28}, Axes{0, 2, 3}}, {{64, 1024}, Axes{1}}};
  return {{{40003}},
          {{1031}, std::nullopt, tiny, 7},
          {{37, 301}, Axes{1}, special, 16},
          {{301, 37}, Axes{0}, ordinary, 16},
          {{5, 9, 7, 11}, Axes{0, 2, 3}, ordinary, 1},
          {{50, 3}, Axes{-1}, ties},
          {{3, 0}, Axes{1}}};
}

template <SumOrder kOrder>
void add_sums(Cases& cases) {
  for (const AxesCase& sum : sum_cases(cases.set())) {
    cases.add(bind::sum(cases.input('x', sum.shape, sum.fill), {sum.axes, false, kOrder, sum.group}));
  }
}

// A pooling's inputs, under the first or the second rule for NaN and for the divisor.
struct Pooling {
  ConstView x, dy;
  MaxPoolSpec max;
  AvgPoolSpec average;
};

std::vector<Pooling> poolings(Cases& cases) {
  const auto pooling = [&](const Shape& shape, const PoolWindow& window, Fill fill = ordinary, bool second = false) {
    return Pooling{cases.input('x', shape, fill),
                   cases.input('d', pool2d_shape(shape, window), fill == ties ? ordinary : fill),
                   {window, second ? NanPolicy::ignore : NanPolicy::propagate},
                   {window, second ? Divisor::exclude_padding : Divisor::include_padding}};
  };
  if (cases.set() == CaseSet::layers) {
    return {pooling({2, 64, 112, 112}, {3, 2, 1}), pooling({2, 512, 7, 7}, {7}), pooling({64, 28, 28}, {3, 1, 1}),
            pooling({64, 9, 9}, {3, 2})};
  }
  return {pooling({2, 3, 23, 37}, {3, 2, 1}, special),
          pooling({2, 3, 23, 37}, {3, 2, 1, 1, true}, special, true),
          pooling({3, 20, 44}, {2}, ties),
          pooling({2, 14, 19}, {3, 1, 1}, tiny),
          pooling({2, 19, 7, 7}, {7}),
          pooling({2, 17, 41}, {{2, 5}, Size2{1, 3}, {3, 0, 1, 2}, {2, 1}, true}, ordinary, true)};
}

template <Computation (*kBind)(const Pooling&)>
void add_poolings(Cases& cases) {
  for (const Pooling& pooling : poolings(cases)) cases.add(kBind(pooling));
}

Computation max_of(const Pooling& p) { return bind::max_pool(p.x, p.max); }
Computation indices_of(const Pooling& p) { return bind::max_pool_with_indices(p.x, p.max); }
Computation average_of(const Pooling& p) { return bind::avg_pool(p.x, p.average); }
Computation banded_max_of(const Pooling& p) { return bind::banded_max_pool(p.x, p.max, 5); }
Computation banded_average_of(const Pooling& p) { return bind::banded_avg_pool(p.x, p.average, 2); }
Computation generic_of(const Pooling& p) { return bind::generic_pool(p.x, p.max.window, 0.1F); }
Computation max_grad_of(const Pooling& p) { return bind::max_pool_grad(p.x, p.dy, p.max); }
Computation average_grad_of(const Pooling& p) { return bind::avg_pool_grad(p.dy, p.average, p.x.shape()); }

struct Layer {
  ConstView x, weight, bias, dy;
  ConvWindow window;
  std::int64_t group;

  WeightGradSpec weight_grad() const { return {{weight.shape()[2], weight.shape()[3]}, window, group}; }
};

Layer layer(Cases& cases, const Shape& x, const Shape& weight, const ConvWindow& window, Fill fill = ordinary,
            std::int64_t group = kDefaultGroup) {
  return {cases.input('x', x, fill),
          cases.input('w', weight),
          cases.input('b', {weight[0]}, fill),
          cases.input('d', conv2d_shape(x, weight, window), fill == special ? ordinary : fill),
          window,
          group};
}

std::vector<Layer> fixed_layers(Cases& cases) {
  return {layer(cases, {3, 5, 9, 19}, {7, 5, 3, 3}, {1, 1}, ordinary, 16),
          layer(cases, {2, 3, 20, 21}, {4, 3, 7, 7}, {2, 3}),
          layer(cases, {5, 17, 7, 7}, {18, 17, 1, 1}, {}, special),
          layer(cases, {3, 9, 14, 22}, {9, 1, 3, 3}, {1, 1, 1, 9}),
          layer(cases, {2, 2, 6, 9}, {3, 2, 2, 2}, {}, tiny, 1),
          layer(cases, {3, 4, 11, 13}, {6, 2, 2, 3}, {{2, 1}, {0, 2, 1, 3}, {1, 2}, 2}, ordinary, 5)};
}

std::vector<Layer> conv_layers(Cases& cases) {
  if (cases.set() == CaseSet::fixed) return fixed_layers(cases);
  return {layer(cases, {1, 64, 56, 56}, {64, 64, 3, 3}, {1, 1}), layer(cases, {1, 3, 112, 112}, {64, 3, 7, 7}, {2, 3}),
          layer(cases, {2, 256, 7, 7}, {512, 256, 1, 1}, {}),
          layer(cases, {2, 96, 56, 56}, {96, 1, 3, 3}, {2, 1, 1, 96}),
          layer(cases, {2, 384, 7, 7}, {384, 1, 7, 7}, {1, 3, 1, 384})};
}

// The reference takes each term of a weight gradient through the documents' traversal, which is far slower.
std::vector<Layer> weight_grad_layers(Cases& cases) {
  if (cases.set() == CaseSet::fixed) return fixed_layers(cases);
  return {layer(cases, {4, 16, 28, 28}, {16, 16, 3, 3}, {1, 1}),
          layer(cases, {2, 32, 28, 28}, {32, 1, 3, 3}, {1, 1, 1, 32})};
}

struct Linear {
  ConstView x, weight, bias, dy;
};

std::vector<Linear> linear_layers(Cases& cases, const Shape& large) {
  const auto linear = [&](std::int64_t rows, std::int64_t inputs, std::int64_t outputs, Fill fill = ordinary) {
    return Linear{cases.input('x', {rows, inputs}, fill), cases.input('w', {outputs, inputs}),
                  cases.input('b', {outputs}, fill), cases.input('d', {rows, outputs}, fill)};
  };
  if (cases.set() == CaseSet::layers) return {linear(large[0], large[1], large[2])};
  return {linear(13, 67, 35), linear(1, 50, 21), linear(6, 19, 17, special), linear(5, 3, 9, tiny)};
}

void add_batch_norms(Cases& cases) {
  const auto add = [&](const Shape& shape, Fill fill, bool affine) {
    BatchNormSpec spec{cases.input('m', {shape[1]}), cases.input('v', {shape[1]}, positive)};
    if (affine) spec.weight = cases.input('w', {shape[1]});
    if (affine) spec.bias = cases.input('b', {shape[1]});
    cases.add(bind::batch_norm(cases.input('x', shape, fill), spec));
  };
  if (cases.set() == CaseSet::layers) return add({8, 64, 56, 56}, ordinary, true);
  add({3, 5, 9, 19}, special, true);
  add({13, 35}, ordinary, true);
  add({2, 4, 11}, tiny, false);
}

std::vector<ConstView> matrices(Cases& cases) {
  if (cases.set() == CaseSet::layers) return {cases.input('x', {256, 1000})};
  return {cases.input('x', {37, 109}, special), cases.input('x', {19, 10}), cases.input('x', {3, 41}, tiny),
          cases.input('x', {9, 5}, ties)};
}

void add_sgd_steps(Cases& cases) {
  for (const ConstView& parameter : matrices(cases)) {
    const ConstView gradient = cases.input('d', parameter.shape()), velocity = cases.input('v', parameter.shape());
    for (const SgdSpec& spec : {SgdSpec{0.1F}, {0.01F, 0.9F, 0.0005F}, {0.05F, 0.8F, 0, true}}) {
      cases.add(bind::sgd_step(parameter, gradient, velocity, spec));
    }
  }
}

constexpr Operation kOperations[] = {
    {"permute",
     [](Cases& cases) {
       for (const AxesCase& permute : permute_cases(cases.set())) {
         cases.add(bind::permute(cases.input('x', permute.shape, permute.fill), *permute.axes));
       }
     }},
    {"sum_strict", add_sums<SumOrder::strict>},
    {"sum_grouped", add_sums<SumOrder::grouped>},
    {"max_pool2d", add_poolings<max_of>},
    {"max_pool2d_with_indices", add_poolings<indices_of>},
    {"avg_pool2d", add_poolings<average_of>},
    {"max_pool2d_banded", add_poolings<banded_max_of>},
    {"avg_pool2d_banded", add_poolings<banded_average_of>},
    {"pool2d", add_poolings<generic_of>},
    {"max_pool2d_grad", add_poolings<max_grad_of>},
    {"avg_pool2d_grad", add_poolings<average_grad_of>},
    {"conv2d",
     [](Cases& cases) {
       for (const Layer& l : conv_layers(cases)) cases.add(bind::conv(l.x, l.weight, l.bias, l.window));
     }},
    {"conv2d_packed",
     [](Cases& cases) {
       for (const Layer& l : conv_layers(cases)) cases.add(bind::packed_conv(l.x, l.weight, std::nullopt, l.window));
     }},
    {"conv2d_input_grad",
     [](Cases& cases) {
       for (const Layer& l : conv_layers(cases)) {
         cases.add(bind::input_grad(l.dy, l.weight, {l.x.shape()[2], l.x.shape()[3]}, l.window));
       }
     }},
    {"conv2d_bias_grad",
     [](Cases& cases) {
       if (cases.set() == CaseSet::layers) cases.add(bind::bias_grad(cases.input('d', {8, 64, 56, 56}), kDefaultGroup));
       for (const Layer& l : conv_layers(cases)) cases.add(bind::bias_grad(l.dy, l.group));
     }},
    {"conv2d_weight_grad",
     [](Cases& cases) {
       for (const Layer& l : weight_grad_layers(cases)) cases.add(bind::weight_grad(l.x, l.dy, l.weight_grad()));
     }},
    {"linear",
     [](Cases& cases) {
       for (const Linear& l : linear_layers(cases, {32, 512, 1000})) cases.add(bind::linear(l.x, l.weight, l.bias));
     }},
    {"linear_input_grad",
     [](Cases& cases) {
       for (const Linear& l : linear_layers(cases, {32, 512, 1000})) cases.add(bind::linear_input_grad(l.dy, l.weight));
     }},
    {"linear_bias_grad",
     [](Cases& cases) {
       for (const Linear& l : linear_layers(cases, {128, 1, 1000})) cases.add(bind::linear_bias_grad(l.dy));
     }},
    {"linear_weight_grad",
     [](Cases& cases) {
       for (const Linear& l : linear_layers(cases, {32, 128, 100})) cases.add(bind::linear_weight_grad(l.x, l.dy));
     }},
    {"partial_gradients",
     [](Cases& cases) {
       for (const Layer& l : weight_grad_layers(cases)) {
         cases.add(bind::bias_grad_in_parts(l.dy, l.group, 1));
         cases.add(bind::weight_grad_in_parts(l.x, l.dy, l.weight_grad(), 2));
       }
       for (const Linear& l : linear_layers(cases, {23, 128, 100})) {
         cases.add(bind::linear_weight_grad_in_parts(l.x, l.dy, 5));
       }
     }},
    {"batch_norm", add_batch_norms},
    {"exp",
     [](Cases& cases) {
       for (const ConstView& x : matrices(cases)) cases.add(bind::exp(x));
     }},
    {"log",
     [](Cases& cases) {
       for (const ConstView& x : matrices(cases)) cases.add(bind::log(x));
     }},
    {"cross_entropy",
     [](Cases& cases) {
       for (const ConstView& x : matrices(cases)) cases.add(bind::cross_entropy(x));
     }},
    {"sgd_step", add_sgd_steps},
    {"random_uniform",
     [](Cases& cases) {
       for (const ConstView& x : matrices(cases)) cases.add(bind::random_uniform({2024, 3}, -0.3F, 0.7F, x.shape()));
     }},
    {"random_permutation",
     [](Cases& cases) {
       for (const ConstView& x : matrices(cases)) cases.add(bind::random_permutation({2024, 4}, x.size()));
     }},
};

}  // namespace

std::span<const Operation> operations() { return kOperations; }

}  // namespace samebits::cli
