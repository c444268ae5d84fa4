#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace samebits::cli {

// Bad arguments or input: the command prints the message as one line, and exits with kRefused.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr int kDone = 0;
inline constexpr int kDiffers = 1;
inline constexpr int kRefused = 2;

// The start of `bytes` in single quotes, with all but printable ASCII escaped.
std::string quote(std::string_view bytes);

// `text` with control characters and broken UTF-8 escaped, so that it is one line and cannot steer a terminal.
std::string printable(std::string_view text);

// Throws "cannot <action> <name>: <the text of errno>".
[[noreturn]] void refuse_with_errno(std::string_view action, std::string_view name);

}  // namespace samebits::cli
