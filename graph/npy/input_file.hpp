#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "graph/npy/descriptor.hpp"

namespace samebits::graph {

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

  // The rest of a regular file, mapped for as long as this object lasts. Null if it cannot be mapped, or would
  // not have this alignment.
  const void* map_rest(std::size_t alignment);

  // Reads all of a mapped file, unless it has done so, for `confirm_unchanged`.
  void take_checksum();

  // Throws FileError if a regular file has been written since it was opened. A mapped one needs its checksum.
  void confirm_unchanged() const;

 private:
  bool was_written() const;
  std::size_t mapped_checksum() const;

  std::string path_;
  std::string name_;
  Descriptor file_;
  struct stat opened_ {};
  std::shared_ptr<const char> mapping_;  // Of the whole file.
  std::optional<std::size_t> checksum_;
};

}  // namespace samebits::graph
