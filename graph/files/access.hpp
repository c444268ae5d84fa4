#pragma once

#include <string>

#include "graph/npy/descriptor.hpp"

namespace samebits::graph {

// Gives `file` the owner, group, permissions and ACL of the file at `path`, which it is about to replace. Where the
// owner or the group cannot be kept, it narrows the permissions so that nobody gains access. `name` is for messages.
void copy_access(const std::string& path, const struct stat& old, const Descriptor& file, const std::string& name);

}  // namespace samebits::graph
