#pragma once

#include <string>

#include "graph/npy/descriptor.hpp"

namespace samebits::graph {

// A new file that is written beside `target` and then takes its name. The old file, if there is one, is kept until this
// object ends, so that the step can be undone.
class Replacement {
 public:
  // `target` is no symbolic link. `name` is what messages call it.
  Replacement(std::string target, std::string name);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  const Descriptor& file() const { return file_; }

  void install();
  // Undoes `install`, however far it got. If it throws, the old file stays under the name that the message gives.
  void undo();

 private:
  void give_file_a_name();
  void keep_old_file();

  std::string target_;
  std::string name_;
  Descriptor file_;
  std::string new_path_;  // The hidden names of the two files, while they have any.
  std::string old_path_;
  bool target_changed_ = false;
};

}  // namespace samebits::graph
