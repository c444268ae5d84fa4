// ONNX files, through protobuf.
#pragma once

#include "graph/graph.hpp"

namespace samebits::graph {

// Protobuf's limit. Larger models keep their weights in other files.
inline constexpr std::int64_t kMaxModelBytes = INT32_MAX;

// Everything in a file or a pipe of at most that size.
std::string read_whole_file(const std::filesystem::path& path);

// `file` is where the bytes came from, if anywhere. Throws Error unless they are a model.
Graph parse_onnx(std::string_view bytes, const std::optional<std::filesystem::path>& file);

// For graphs of tensors that hold their own weights, such as the samples.
std::string to_onnx(const Graph& graph);

}  // namespace samebits::graph
