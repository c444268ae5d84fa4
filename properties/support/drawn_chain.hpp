// The functions of fast/chain are no operations of the table. This makes a case of one, whose reference runs the layer
// and each link apart, so that the equivalence properties and the symbolic runs can both take it.
#pragma once

#include "operations/cases.hpp"

namespace samebits::properties {

// What comes before the links. A pooling takes none.
enum class ChainHead { none, linear, conv, depthwise, max_pool };

// Inside a PROPERTY. `tensor(shape)` makes each input.
operations::Case draw_chain(ChainHead head, const std::function<ConstView(const Shape&)>& tensor);

}  // namespace samebits::properties
