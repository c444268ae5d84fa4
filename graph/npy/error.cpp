#include "graph/npy/error.hpp"

#include <cerrno>
#include <cstring>

namespace samebits::graph {

void refuse_with_errno(std::string_view action, std::string_view name) {
  const std::string reason = std::strerror(errno);
  throw FileError("cannot " + std::string(action) + " " + std::string(name) + ": " + reason);
}

}  // namespace samebits::graph
