// Chains, and the layers that end in one, against the reference's operations one after another.
#include "fast/chain/chain.hpp"

#include <deque>

#include "properties/support/drawn_chain.hpp"
#include "properties/support/equivalence.hpp"

namespace samebits::properties {
namespace {

using fast::Link;
using fast::LinkFunction;

Trace require_equivalent_chain(ChainHead head) {
  std::deque<Operand> operands;
  const Values kind = draw_bool() ? Values(ValueKind::normal) : std::nullopt;
  const operations::Case subject = draw_chain(head, [&](const Shape& shape) {
    const std::int64_t count = element_count(shape);
    return operands.emplace_back(shape.to_vector(), kind ? draw_values(*kind, count) : draw_values(count)).view();
  });
  return require_equivalent({.reference =
                                 [&] {
                                   const auto results = subject.run(operations::Engine::reference);
                                   const ConstView result = *results[0].view().get_if<float>();
                                   return reference::Tensor{result.shape().to_vector(),
                                                            {result.values().begin(), result.values().end()}};
                                 },
                             .shape = [&] { return subject.call.output_shape(0); },
                             .fast =
                                 [&](const View& output, const Options& options) {
                                   operations::Call call = subject.call;
                                   call.outputs[0] = output;
                                   call.run(operations::Engine::fast, options);
                                 }})
      .trace;
}

PROPERTY(Chains, Alone, 400) { REQUIRE(ran(require_equivalent_chain(ChainHead::none), "chain_elements")); }
PROPERTY(Chains, AfterALinearLayer, 300) {
  count_kind("tiles", ran(require_equivalent_chain(ChainHead::linear), "matmul_tiles"));
}

PROPERTY(Chains, AfterAConvolution, 400) {
  const Trace trace = require_equivalent_chain(ChainHead::conv);
  count_kind("a matrix product", ran(trace, "matmul_tiles"));
  count_kind("a packed convolution", ran(trace, "conv_packed"));
}

PROPERTY(Chains, AfterADepthwiseConvolution, 300) {
  REQUIRE(ran(require_equivalent_chain(ChainHead::depthwise), "depthwise_channels"));
}

PROPERTY(ChannelsLast, MaxPooling, 200) {
  REQUIRE(ran(require_equivalent_chain(ChainHead::max_pool), "max_pool_channels"));
}

TEST(Chains, RefuseWhatTheyCannotKeepRight) {
  const Tensor x({2, 3}, 1);
  Tensor y({2, 3});
  const auto run = [&](const std::vector<Link>& chain) { fast::run_chain(x, chain, y, {}); };
  require_error(ErrorCode::invalid_argument, [&] { run({{LinkFunction::add}}); });
  require_error(ErrorCode::shape_mismatch, [&] { run({{LinkFunction::add, Tensor({2}).view()}}); });
  require_error(ErrorCode::overlap, [&] { run({{LinkFunction::add, y.view()}}); });
  require_error(ErrorCode::limit_exceeded,
                [&] { run(std::vector<Link>(fast::kMostLinks + 1, {LinkFunction::square})); });
  const Link scaling{LinkFunction::mul, y.view()};
  require_error(ErrorCode::overlap, [&] {
    fast::linear_and_chain(x, PackedWeights(Tensor({3, 3})), std::nullopt, Fused::no, {&scaling, 1}, y,
                           {.in_place = true});
  });
}

}  // namespace
}  // namespace samebits::properties
