// Holds nodes to the table of operators, and works out the types of their outputs.
#pragma once

#include <set>

#include "graph/operators/operator.hpp"

namespace samebits::graph {

// What a valid model asks for and this library lacks. All of it goes into one message.
class Lacks {
 public:
  void add(const std::string& item) { items_.insert(item); }
  // Absent, and noted, if the type is not supported.
  std::optional<DataType> type(int code);
  void refuse_if_any() const;

 private:
  std::set<std::string> items_;
};

// A type is absent wherever something that is lacking hides it.
using ValueTypes = std::vector<std::optional<DataType>>;

// `checked` has its name, its attributes and its values' numbers, and gets its row and its given type. Throws Error if
// the node is not valid.
void check_node(const Node& node, std::int64_t opset, CheckedNode& checked, ValueTypes& types, Lacks& lacks);

// A Constant's or a ConstantOfShape's value, in whichever attribute it stands. Null if there is none.
std::shared_ptr<const StoredTensor> value_attribute(const Node& node);

}  // namespace samebits::graph
