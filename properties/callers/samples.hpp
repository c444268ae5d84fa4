#pragma once

#include <functional>
#include <string>
#include <vector>

#include "properties/support/equivalence.hpp"

namespace samebits::properties {

using Inputs = std::vector<ConstView>;

// One call of one operation, large enough for several workers. Its inputs mix values that round, subnormals and, here
// and there, infinities of both signs, so that a wrong floating-point mode changes the result or traps.
struct Sample {
  using Function = std::function<void(const Inputs&, const View&, const Options&)>;
  Sample(std::string sample_name, const std::vector<Shape>& input_shapes, const Shape& output_shape, Function function);

  Inputs inputs() const { return {tensors.begin(), tensors.end()}; }
  // Runs the call and fails unless it gives `expected`.
  void require_usual_bits(const Options& options) const;

  std::string name;
  std::vector<Tensor> tensors;
  Function run;
  Tensor expected;  // From an ordinary caller on one thread, which the equivalence suites hold to the reference.
};

// A sample of every operation.
const std::vector<Sample>& samples();

// Every sample on every instruction set, with these options otherwise.
void require_usual_bits_everywhere(Options options);

}  // namespace samebits::properties
