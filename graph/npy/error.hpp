#pragma once

#include <string>
#include <string_view>

#include "graph/support/text.hpp"
#include "samebits/error.hpp"

namespace samebits::graph {

// A file cannot be read or written. The message names the file and says why.
class FileError : public Error {
 public:
  explicit FileError(const std::string& message) : Error(ErrorCode::bad_file, message) {}
};

// Throws "cannot <action> <name>: <the text of errno>".
[[noreturn]] void refuse_with_errno(std::string_view action, std::string_view name);

}  // namespace samebits::graph
