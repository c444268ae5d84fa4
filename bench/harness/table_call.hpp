// A benchmark case as a call of the table of operations. Nothing here names an operation.
#pragma once

#include <map>
#include <string>

#include "bench/harness/problem.hpp"
#include "operations/call.hpp"

namespace bench {

// A call's arguments under the names of its row.
struct Arguments {
  std::map<std::string, Array, std::less<>> inputs;
  std::map<std::string, std::string, std::less<>> attributes;  // As the command reads them.
};

// It passes over the arguments that the row lacks, and allocates the outputs.
struct TableCall {
  TableCall(const samebits::operations::Operation& row, Arguments given);

  Arguments arguments;
  std::vector<Array> outputs;  // Each holds the bytes of one output, of any element type.
  samebits::operations::Call call;
};

}  // namespace bench
