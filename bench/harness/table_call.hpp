// A benchmark case as a call of the table of operations. Nothing here names an operation.
#pragma once

#include <map>
#include <string>

#include "bench/harness/problem.hpp"
#include "operations/case_line.hpp"

namespace bench {

struct TableCall {
  explicit TableCall(const samebits::operations::CaseLine& line);

  std::map<std::string, Array, std::less<>> inputs;  // All that the line names, those that its row lacks included.
  std::vector<Array> outputs;                        // Each holds the bytes of one output, of any element type.
  samebits::operations::Call call;
};

}  // namespace bench
