#pragma once

#include "graph/samples/sketch.hpp"

namespace samebits::properties {

// Inside a PROPERTY. A valid graph of layers, elementwise nodes and views, with inputs for it. Nodes mostly read recent
// values, so that there are chains, and sometimes old ones, so that those branch and buffers live long.
graph::Sketch draw_graph();

}  // namespace samebits::properties
