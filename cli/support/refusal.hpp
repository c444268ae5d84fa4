#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "cli/npy/error.hpp"

namespace samebits::cli {

// Bad arguments or input: the command prints the message as one line, and exits with kRefused.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr int kDone = 0;
inline constexpr int kDiffers = 1;
inline constexpr int kRefused = 2;
inline constexpr int kNotRestored = 3;  // A run failed, and an output that it had replaced could not be put back.

// `text` with control characters and broken UTF-8 escaped, so that it is one line and cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace samebits::cli
