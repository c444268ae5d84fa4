#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cli/npy/descriptor.hpp"

namespace samebits::cli {

// A file, a pipe, or standard input for "-", read from front to back.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  // What messages call it.
  const std::string& name() const { return name_; }

  // The next `bytes` bytes; fewer only at the end of the file.
  std::string read(std::size_t bytes);

  // The bytes left to read, which only a regular file knows.
  std::optional<std::int64_t> bytes_left() const;

  // The rest of a regular file, mapped. Null if it cannot be, or if it would not be aligned for floats.
  std::shared_ptr<const float> map_floats() const;

 private:
  std::string name_;
  Descriptor file_;
};

}  // namespace samebits::cli
