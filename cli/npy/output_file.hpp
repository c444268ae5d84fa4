#pragma once

#include <string>
#include <string_view>

#include "cli/npy/descriptor.hpp"

namespace samebits::cli {

// An output that appears whole or not at all: it is written beside its target, and renamed by `commit`. A device, a
// pipe, or standard output for "-", is written in place.
class OutputFile {
 public:
  // Refuses a path that cannot be written, so that no long computation is lost to it.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_standard_output() const { return standard_output_; }
  bool has_the_target_of(const OutputFile& other) const;

  void write(std::string_view bytes);
  // Waits until the bytes are on the disk. Of several outputs, finish each before committing any.
  void finish();
  void commit();

 private:
  void open_beside_target();

  std::string name_;       // For messages.
  std::string target_;     // With links followed, unless it is written in place.
  std::string temporary_;  // Empty while the new file has no name.
  bool in_place_ = false;
  bool standard_output_ = false;
  Descriptor file_;
};

}  // namespace samebits::cli
