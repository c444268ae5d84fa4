// Two small models with random weights. digests.txt pins their results, so they never change.
#pragma once

#include <span>

#include "graph/samples/sketch.hpp"

namespace samebits::graph {

struct Sample {
  std::string_view name;
  Sketch (*make)();
};

// A convolutional classifier, and a transformer's encoder.
std::span<const Sample> samples();

}  // namespace samebits::graph
