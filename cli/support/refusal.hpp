#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "graph/npy/error.hpp"

namespace samebits::cli {

using graph::FileError;
using graph::printable;
using graph::quote;
using graph::refuse_with_errno;

// Bad arguments or input: the command prints the message as one line, and exits with kRefused.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr int kDone = 0;
inline constexpr int kDiffers = 1;
inline constexpr int kRefused = 2;
inline constexpr int kNotRestored = 3;  // A run failed, and an output that it had replaced could not be put back.

}  // namespace samebits::cli
