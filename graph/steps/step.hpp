// What a node comes down to. A step reads some values, and fills the whole buffers of others.
#pragma once

#include <functional>
#include <span>

#include "fast/chain/chain.hpp"
#include "graph/steps/value.hpp"
#include "operations/call.hpp"

namespace samebits::graph {

// An operation of the table. The values are in the order of its lists.
struct TableCall {
  const operations::Operation* operation;
  std::vector<std::pair<std::size_t, operations::Value>> attributes;  // With their places in its list.
  bool is_elementwise = false;
};

// Where a step's values are during one run.
struct Cells {
  const Value& value;
  void* first;

  template <class Element>
  Element* data() const {
    return static_cast<Element*>(first);
  }
};

// Work that has one possible result, such as a copy or integer arithmetic. Both engines share it.
using ExactLoop = std::function<void(std::span<const Cells> inputs, const Cells& output)>;

// A linear layer or, with a window, a convolution that puts its channels last. The inputs begin with x and the bias.
struct PackedLayer {
  PackedWeights weights;
  std::optional<ConvWindow> window;
  Fused fused;
};

// Only the links, on the first input.
struct BareChain {};

struct StepLink {
  fast::LinkFunction function;
  std::optional<std::size_t> operand = std::nullopt;  // Its place among the inputs.
  std::array<float, 2> parameters = {};
};

struct Step {
  // A window stands for a max pooling whose channels are last.
  std::variant<TableCall, ExactLoop, PackedLayer, BareChain, PoolWindow> work;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::vector<StepLink> links = {};
  std::vector<std::size_t> nodes = {};  // Those whose work it does.
  bool in_place = false;                // The output takes the memory of an input.

  // `slots` has the address of each buffer that is not known.
  void run(std::span<void* const> slots, operations::Engine engine, const Options& options) const;
};

// A value's first element. It is null for a planned value if there are no slots.
void* address_of(const Value& value, std::span<void* const> slots);

// Throws if the stopper says so.
void poll(const Options& options);

// The call with its attributes and its inputs, which need no memory for asking its shape rules.
operations::Call call_of(const TableCall& work, std::span<const Value> inputs, std::span<void* const> slots);

}  // namespace samebits::graph
