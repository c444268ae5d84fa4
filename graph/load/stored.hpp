// From a file's tensors to values.
#pragma once

#include "graph/steps/builder.hpp"

namespace samebits::graph {

// Absent for a type that is not supported.
std::optional<DataType> data_type_of(int code);
// Such as "float16".
std::string type_name(int code);

// A tensor of a supported type. `file` is the model's, beside which external data lie. Throws Error if the elements are
// missing, or are not as many as the shape says.
Value load_tensor(const Builder& b, const StoredTensor& tensor, const std::optional<std::filesystem::path>& file);

}  // namespace samebits::graph
