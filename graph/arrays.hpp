// Between a caller's arrays and a graph's values.
#pragma once

#include "graph/load/check.hpp"

namespace samebits::graph {

// A contiguous known value for each of the graph's inputs, which may refer to the feed's memory. It is absent where an
// input keeps its default. Throws Error unless the names, the types and the shapes are those that the model declares.
std::vector<Value> bind_feeds(const Builder& b, const CheckedGraph& graph, const Feeds& feeds);

// A copy of a contiguous value whose first element is at `first`.
Array array_of(const Value& value, const void* first);
// The same for any known value.
Array array_of(Builder& b, const Value& value);

// The elements, row-major and little-endian. The array is contiguous.
std::string_view bytes_of(const ArrayView& array);

}  // namespace samebits::graph
