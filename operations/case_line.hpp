// A call written as one line, without its data: OPERATION SHAPE KEY=VALUE... The benchmark and the prover read these,
// and docs/benchmark.md lists the keys.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "operations/call.hpp"

namespace samebits::operations {

// Reads `8,64,56`. This and CaseLine throw std::invalid_argument, with the rule, for anything else.
Dims parse_extents(const std::string& text);

struct CaseLine {
  explicit CaseLine(const std::string& line);

  // The call, without outputs. `data_of` gives each input its memory.
  Call call(const std::function<const void*(const InputInfo&, const Shape&)>& data_of) const;

  std::string name;  // As it was written.
  const Operation* operation = nullptr;
  Shape shape;
  std::string data;  // The kind of values, where values matter.
  // By the names of the rows. A layer's line has those of the layer and of all its gradients.
  std::map<std::string, Shape, std::less<>> inputs;
  std::map<std::string, std::string, std::less<>> attributes;  // As the command reads them.
  std::set<std::string, std::less<>> transposed;  // The inputs whose last two axes lie the other way round in memory.
};

}  // namespace samebits::operations
