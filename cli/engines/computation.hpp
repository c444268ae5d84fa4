#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

namespace samebits::cli {

using Progress = std::function<void(double fraction)>;

struct Result {
  Tensor values;
  std::optional<IndexTensor> indices = std::nullopt;
};

// An operation bound to its inputs and arguments, which either engine can run. It does not own the inputs.
struct Computation {
  std::string title;
  Shape input;  // The shape of the first input.
  Shape output;
  std::function<void(Result& result, const Options& options)> fast;
  std::function<Result(const Progress& progress)> reference;
  bool has_indices = false;
  // Roughly what the reference's trees take, where that is far more than the inputs and the result.
  std::int64_t reference_tree_bytes = 0;
};

// An output for the fast engine. No operation returns its values, so a cell that is left unwritten shows.
Result blank_result(const Computation& computation);

// Little-endian and row-major.
template <class Element>
std::string_view bytes_of(const BasicTensor<Element>& tensor) {
  return {reinterpret_cast<const char*>(tensor.data()), tensor.values().size_bytes()};
}

// The bytes of the values, and then of the indices.
std::vector<std::string_view> bytes_of(const Result& result);

}  // namespace samebits::cli
