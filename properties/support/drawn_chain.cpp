#include "properties/support/drawn_chain.hpp"

#include "fast/chain/chain.hpp"
#include "operations/plain.hpp"
#include "operations/windows.hpp"
#include "properties/support/property.hpp"
#include "reference/ops/ops.hpp"
#include "samebits/pool.hpp"

namespace samebits::properties {
namespace {

using namespace operations;
using fast::LinkFunction;
using reference::canonical;  // NOLINT(misc-unused-using-decls): a symbolic Real has its own.
using reference::Real;

constexpr Input<> kWeight{{.name = "weight", .help = "", .optional = true}};
constexpr Input<> kBias{{.name = "bias", .help = "", .optional = true}};
constexpr Input<> kOperands[] = {
    {{"whole", "Of the output's shape"}}, {{"row", "Of its last axis"}}, {{"other", "Any"}}};
constexpr Attribute<ChainHead> kHead{{"head", ""}};
constexpr Attribute<Dims> kFunctions{{"functions", "Of each link"}};
constexpr Attribute<Dims> kSources{{"sources", "Each link's place in kOperands, or -1 for the kept value"}};
constexpr Attribute<Size2> kKernel{{"kernel", "", 1}};
constexpr Attribute<Size2> kStride{{"stride", "", 1}};
constexpr Attribute<Padding> kPadding{{"padding", "", 0}};
constexpr Attribute<bool> kIsLast{{"is_last", "Whether the input is [N, H, W, C]", false}};
constexpr Attribute<bool> kInPlace{{"in_place", "Over the input, or after a layer over the whole operand", false}};
constexpr float kLeast = 0.25F, kMost = 6;

PoolWindow window_of(const Call& c) { return {c[kKernel], c[kStride], c[kPadding], c[kDilation]}; }
ConvWindow conv_window_of(const Call& c) { return {c[kStride], c[kPadding], c[kDilation], c[kGroups]}; }
ConstView images_of(const Call& c) { return c[kIsLast] ? c[kInput].permuted({0, 3, 1, 2}) : c[kInput]; }

Shape result_shape(const Call& c) {
  if (c[kHead] == ChainHead::none) return c[kInput].shape();
  if (c[kHead] == ChainHead::linear) return linear_shape(c[kInput].shape(), c[kWeight].shape());
  const Shape shape = c[kHead] == ChainHead::max_pool
                          ? pool2d_shape(images_of(c).shape(), window_of(c))
                          : conv2d_shape(images_of(c).shape(), c[kWeight].shape(), conv_window_of(c));
  return {shape[0], shape[2], shape[3], shape[1]};
}

void run_fast(const Call& c, const Options& given) {
  const View& output = c[kOutput];
  const bool is_bare = c[kHead] == ChainHead::none;
  Options options = given;
  options.in_place = c[kInPlace];
  if (options.in_place) std::ranges::copy(c[is_bare ? kInput : kOperands[0]].values(), output.data());
  std::vector<fast::Link> chain;
  for (std::size_t i = 0; i < c[kFunctions].size(); ++i) {
    fast::Link& link = chain.emplace_back(fast::Link{LinkFunction(c[kFunctions][i]), std::nullopt, {kLeast, kMost}});
    const std::int64_t source = c[kSources][i];
    if (source >= 0)
      link.operand = source == 0 && options.in_place && !is_bare ? ConstView(output) : c[kOperands[source]];
  }
  if (is_bare) return fast::run_chain(options.in_place ? ConstView(output) : c[kInput], chain, output, options);
  if (c[kHead] == ChainHead::max_pool) return fast::max_pool2d_channels_last(c[kInput], window_of(c), output, options);
  const PackedWeights packed(c[kWeight], c[kGroups], options);
  if (c[kHead] == ChainHead::linear) {
    return fast::linear_and_chain(c[kInput], packed, c.find(kBias), fused_of(c), chain, output, options);
  }
  fast::conv2d_channels_last(images_of(c), packed, c.find(kBias), conv_window_of(c), fused_of(c), chain, output,
                             options);
}

Real plain_link(LinkFunction function, const Real& x, const Real& y) {
  using enum LinkFunction;
  using namespace reference;
  if (function == add) return x + y;
  if (function == sub) return x - y;
  if (function == mul) return x * y;
  if (function == div) return x / y;
  if (function == take) return y;
  if (function == gate) return select(y < Real(kLeast), Real(0.0F), x);
  if (function == LinkFunction::exp) return exponential(x);
  if (function == sub_from) return y - x;
  if (function == div_into) return y / x;
  if (function == square) return x * x;
  if (function == clamp) return clamped(x, kLeast, kMost);
  if (function == LinkFunction::leaky_relu) return reference::leaky_relu(x, kLeast);
  if (function == LinkFunction::hardswish) return reference::hardswish(x);
  return evaluate(function == sigmoid ? sigmoid_of
                  : function == tanh  ? tanh_of
                  : function == erf   ? erf_of
                                      : gelu_of,
                  x);
}

reference::Tensor plain_head(const Plain& p) {
  if (p[kHead] == ChainHead::none) return reference::each(p[kInput], std::identity());
  if (p[kHead] == ChainHead::linear) return reference::linear(p[kInput], p[kWeight], p.find(kBias), p[kFused]);
  const reference::Tensor x = to_plain(images_of(p.call));
  const reference::Window window = to_plain(window_of(p.call));
  return reference::permute(p[kHead] == ChainHead::max_pool
                                ? reference::max_pool2d(x, window)
                                : reference::conv2d(x, p[kWeight], p.find(kBias), window, p[kGroups], p[kFused]),
                            {0, 2, 3, 1});
}

void run_plain(const Plain& p) {
  reference::Tensor x = plain_head(p), kept = x;
  for (std::size_t i = 0; i < p[kFunctions].size(); ++i) {
    const auto function = LinkFunction(p[kFunctions][i]);
    if (function == LinkFunction::keep) {
      kept = x;
      continue;
    }
    x = reference::each_pair<Real>(x, p[kSources][i] < 0 ? kept : p[kOperands[p[kSources][i]]],
                                   [&](Real a, Real b) { return canonical(plain_link(function, a, b)); });
  }
  p.put(kOutput, x);
}

const Operation kRow{.name = "chain",
                     .summary = "",
                     .inputs = {&kInput, &kWeight, &kBias, &kOperands[0], &kOperands[1], &kOperands[2]},
                     .attributes = {&kHead, &kFunctions, &kSources, &kKernel, &kStride, &kPadding, &kDilation, &kGroups,
                                    &kIsLast, &kInPlace, &kFused},
                     .outputs = {{&kOutput, result_shape}},
                     .fast = run_fast,
                     .reference = run_plain};

std::int64_t draw_up_to(std::initializer_list<std::int64_t> bounds) { return draw(1, draw_from(bounds)); }

void draw_window(ChainHead head, const std::function<ConstView(const Shape&)>& tensor, Case& subject) {
  const bool is_pointwise = draw_one_in(4), is_conv = head == ChainHead::conv;
  const auto pair = [](std::int64_t most) { return Size2{draw(1, most), draw(1, most)}; };
  const Size2 kernel = pair(is_pointwise ? 1 : 3), stride = pair(draw_up_to({1, 3})),
              dilation = pair(draw_up_to({1, 2}));
  const std::int64_t most_padding = is_pointwise ? draw(0, 1) * draw(0, 1) : 2;
  const Padding padding{draw(0, most_padding), draw(0, most_padding), draw(0, most_padding), draw(0, most_padding)};
  const std::int64_t groups = is_conv ? draw_up_to({1, 1, 2}) : draw(8, 50), inputs = is_conv ? draw_up_to({4, 24}) : 1;
  const std::int64_t outputs = is_conv ? 7 + draw_up_to({12, 64}) : 1;
  const Shape x{draw_up_to({1, 2}), groups * inputs, (kernel.height - 1) * dilation.height + draw_up_to({2, 6}),
                (kernel.width - 1) * dilation.width + draw_up_to({4, 20})};
  const bool is_last = head == ChainHead::max_pool || !draw_one_in(3);
  subject.with(kInput, tensor(is_last ? Shape{x[0], x[2], x[3], x[1]} : x)).with(kIsLast, is_last);
  subject.with(kKernel, kernel).with(kStride, stride).with(kPadding, padding).with(kDilation, dilation);
  subject.with(kGroups, groups).with(kWeight, tensor({groups * outputs, inputs, kernel.height, kernel.width}));
  note("kernel " + to_string({kernel.height, kernel.width}) + ", stride " + to_string({stride.height, stride.width}));
}

void draw_links(ChainHead head, Case& subject) {
  const bool is_plain = draw_bool();
  Dims functions, sources;
  bool has_kept = false;
  for (std::int64_t count = head == ChainHead::max_pool ? 0 : draw(head == ChainHead::none, 5); count > 0; --count) {
    const auto function = is_plain ? draw_from({LinkFunction::add, LinkFunction::clamp})
                                   : LinkFunction(draw(0, std::int64_t(LinkFunction::gelu)));
    functions.push_back(std::int64_t(function));
    sources.push_back(!has_operand(function) || (has_kept && draw_bool()) ? -1 : draw(0, is_plain ? 1 : 2));
    has_kept |= function == LinkFunction::keep;
  }
  const bool may_overwrite = head == ChainHead::none || (is_plain && head != ChainHead::max_pool);
  subject.with(kFunctions, functions).with(kSources, sources).with(kInPlace, may_overwrite && draw_bool());
  note("links " + to_string(functions) + " from " + to_string(sources));
}

}  // namespace

Case draw_chain(ChainHead head, const std::function<ConstView(const Shape&)>& tensor) {
  Case subject{Call(kRow)};
  subject.with(kHead, head).with(kFused, draw_bool());
  if (head == ChainHead::none) {
    subject.with(kInput, tensor({draw(1, 2), draw(1, 3), draw_up_to({2, 18}), draw_up_to({3, 40, 150})}));
  } else if (head == ChainHead::linear) {
    const std::int64_t depth = draw_up_to({3, 12});
    subject.with(kInput, tensor({draw(1, 2), draw_up_to({3, 20}), depth}))
        .with(kWeight, tensor({draw_up_to({5, 90}), depth}));
  } else {
    draw_window(head, tensor, subject);
  }
  draw_links(head, subject);
  // A symbolic run cannot fold the links of a window that holds only padding, unless it has a bias.
  const bool needs_bias = subject.call[kPadding] != Padding(0) && !subject.call[kFunctions].empty();
  if (subject.call.has(kWeight) && (needs_bias || draw_bool()))
    subject.with(kBias, tensor({subject.call[kWeight].shape()[0]}));
  const Shape shape = result_shape(subject.call);
  Shape other = shape;
  for (std::size_t axis = 0; axis < other.size(); ++axis) other[axis] = draw_bool() ? 1 : shape[axis];
  subject.with(kOperands[0], tensor(shape))
      .with(kOperands[1], tensor({shape.end()[-1]}))
      .with(kOperands[2], tensor(other));
  return subject;
}

}  // namespace samebits::properties
