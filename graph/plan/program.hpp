// The steps of one run, for inputs of certain shapes. Making them quick changes no bit: each element still goes through
// the same rounded operations in the same order.
#pragma once

#include "graph/steps/step.hpp"

namespace samebits::graph {

struct Program {
  static constexpr std::int64_t kOutside = -1;

  std::vector<Step> steps;
  std::vector<Value> inputs;   // In the model's order. One that is known was built into the steps.
  std::vector<Value> outputs;  // Contiguous.
  // For each slot, where its buffer lies in the arena, the one block of memory that a run works in.
  std::vector<std::int64_t> offsets;
  std::int64_t arena_bytes = 0;
};

// For each slot, the steps that read it, ascending. An output is read by the step after the last.
std::vector<std::vector<std::size_t>> readers_of(const Program& program);

// Makes one step of each layer or elementwise step and the elementwise steps that alone read its result.
void form_chains(Program& program);

// Gives each buffer a place that is free from the step that writes it to the last that reads it.
void lay_out_arena(Program& program);

}  // namespace samebits::graph
