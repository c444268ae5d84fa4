#pragma once

#include <algorithm>

#include "cli/arguments/arguments.hpp"
#include "cli/npy/read.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {

inline std::vector<InputArray> read_inputs(const Arguments& arguments) {
  if (std::count(arguments.inputs.begin(), arguments.inputs.end(), "-") > 1) {
    throw Refusal("- is given for more than one input; only one can come from standard input");
  }
  std::vector<InputArray> inputs;
  for (const std::string& path : arguments.inputs) inputs.push_back(read_npy(path, arguments.cast));
  return inputs;
}

}  // namespace samebits::cli
