// Drawn chains, alone and after a layer, and the layers that keep their channels last.

#include "properties/support/drawn_chain.hpp"
#include "properties/symbolic/tests/support.hpp"

namespace samebits::symbolic {
namespace {

using properties::ChainHead;

void prove_chain(ChainHead head) {
  require_proved(properties::draw_chain(head, [](const Shape& shape) { return ConstView(nullptr, shape); }));
}

PROPERTY(DrawnChains, Alone, 120) { prove_chain(ChainHead::none); }
PROPERTY(DrawnChains, AfterALinearLayer, 60) { prove_chain(ChainHead::linear); }
PROPERTY(DrawnChains, AfterAConvolution, 20) { prove_chain(ChainHead::conv); }
PROPERTY(DrawnChains, AfterADepthwiseConvolution, 50) { prove_chain(ChainHead::depthwise); }
PROPERTY(DrawnChains, MaxPoolingWithChannelsLast, 30) { prove_chain(ChainHead::max_pool); }

}  // namespace
}  // namespace samebits::symbolic
