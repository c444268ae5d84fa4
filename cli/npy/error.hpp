#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace samebits::cli {

// A file cannot be read or written. The message names the file and says why.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws "cannot <action> <name>: <the text of errno>".
[[noreturn]] void refuse_with_errno(std::string_view action, std::string_view name);

// A byte as C would write it in a string, such as \n or \x1b.
std::string escaped(unsigned char byte);

// The start of `bytes` in single quotes, with all but printable ASCII escaped.
std::string quote(std::string_view bytes);

}  // namespace samebits::cli
