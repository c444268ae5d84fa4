// A model as its file describes it, before any check. The readers of C++ and of Python both make one, and decide
// nothing themselves.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "samebits/model.hpp"

namespace samebits::graph {

using Integers = std::vector<std::int64_t>;

// ONNX's numbers for our element types, and two of our own for what is no dense tensor.
enum TypeCode : int { kSparse = -2, kNoTensor = -1, kFloat32 = 1, kInt32 = 6, kInt64 = 7, kBool = 9 };

// Its elements are in `raw`, or in the list that its type uses, or in another file.
struct StoredTensor {
  std::string name = {};
  int type = 0;
  Integers shape = {};
  std::shared_ptr<std::string> raw = nullptr;
  std::vector<float> floats = {};
  Integers integers = {};
  std::optional<std::map<std::string, std::string>> external = std::nullopt;
};

// The first alternative stands for every other kind, such as a graph.
using Attribute = std::variant<std::monostate, std::int64_t, float, std::string, Integers, std::vector<float>,
                               std::shared_ptr<const StoredTensor>>;

struct Node {
  std::string op_type;
  std::vector<std::string> inputs;  // An empty name leaves an optional one out.
  std::vector<std::string> outputs;
  std::vector<std::pair<std::string, Attribute>> attributes = {};
  std::string name = {};
  std::string domain = {};
};

struct Declaration {
  std::string name;
  int type = 0;
  std::optional<std::vector<AxisInfo>> axes = std::nullopt;
};

struct Graph {
  std::optional<std::int64_t> opset;  // Of the default domain.
  std::vector<Declaration> inputs, outputs;
  std::vector<StoredTensor> weights;
  std::vector<Node> nodes;
  std::optional<std::filesystem::path> file;  // External weights lie in its folder.
};

}  // namespace samebits::graph
