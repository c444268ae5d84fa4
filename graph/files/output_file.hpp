#pragma once

#include <optional>
#include <string>

#include "graph/files/replacement.hpp"
#include "graph/npy/write.hpp"

namespace samebits::graph {

// Where an array goes. A regular file is replaced. A stream (a device, a pipe, or standard output for "-") is written
// in place, which cannot be undone.
class OutputFile {
 public:
  // Refuses a path that cannot be written, so that no long computation is lost to it. It leaves no trace.
  explicit OutputFile(const std::string& path);

  const std::string& name() const { return name_; }
  bool is_stream() const { return kind_ != Kind::file; }
  bool is_standard_output() const { return kind_ == Kind::standard_output; }
  bool has_the_target_of(const OutputFile& other) const;

  // For a regular file, this returns when the replacement is on the disk, ready to be installed.
  void write(const ArrayBytes& array);
  std::optional<Replacement>& replacement() { return replacement_; }

 private:
  enum class Kind { file, stream, standard_output };

  std::string name_;    // For messages.
  std::string target_;  // With links followed, unless it is a stream.
  Kind kind_ = Kind::file;
  std::optional<Replacement> replacement_;
};

}  // namespace samebits::graph
