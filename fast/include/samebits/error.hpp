#pragma once

#include <stdexcept>
#include <string>

#include "samebits/export.hpp"

namespace samebits {

/// Why a call was refused.
enum class ErrorCode {
  invalid_argument,  ///< An argument breaks a rule of the operation.
  shape_mismatch,    ///< Two tensors, or a tensor and the output, do not fit together.
  limit_exceeded,    ///< A rank, size or count is past a stated limit.
  overlap,           ///< An output shares memory with an input or with another output.
  unsupported_isa,   ///< The instruction set that was asked for is not on this CPU.
  out_of_memory,     ///< A result or scratch memory could not be allocated.
  stopped,           ///< `Options::stopper` ended the call.
  bad_file,          ///< A file cannot be read or written, or is not a valid model or array.
  unsupported,       ///< A model is valid, but needs what this library lacks.
};

/// The one exception that the library throws. A call that throws it has written nothing to its output, unless it was
/// stopped. `what()` names the argument, its value and the rule that it broke.
class SAMEBITS_API Error : public std::runtime_error {
 public:
  /// An error with this code and message.
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  /// The kind of error, for programs.
  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace samebits
