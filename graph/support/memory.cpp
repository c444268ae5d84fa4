#include "graph/support/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "fast/runtime/validate.hpp"
#include "graph/support/text.hpp"

namespace samebits::graph {

std::int64_t memory_bytes() {
  static const std::int64_t bytes = [] {
    std::int64_t least = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      if (std::int64_t limit = 0; std::ifstream(path) >> limit) least = std::min(least, limit);
    }
    return least;
  }();
  return bytes;
}

Budget Budget::continued() const {
  Budget next(limit_);
  *next.used_ = used_->load();
  return next;
}

void Budget::require(std::string_view what, std::int64_t bytes) const {
  const std::int64_t used = *used_;
  if (bytes <= limit_ - used) return;
  fast::refuse(ErrorCode::limit_exceeded, what, " needs ", bytes_text(bytes),
               bytes > limit_ ? "" : " beside the " + bytes_text(used) + " in use", "; the limit is ",
               limit_ == memory_bytes() ? "this machine's memory, " : "", bytes_text(limit_));
}

void Budget::require_tensor(const Shape& shape, std::int64_t element_bytes) const {
  const std::int64_t bytes = fast::count_elements("a tensor", shape) * element_bytes;
  if (bytes > limit_) require("a tensor of shape " + to_string(shape), bytes);
}

std::shared_ptr<void> Budget::hold(std::int64_t bytes, std::shared_ptr<void> memory) const {
  *used_ += bytes;
  void* const data = memory.get();
  return {data, [used = used_, bytes, memory = std::move(memory)](void* /*data*/) { *used -= bytes; }};
}

std::shared_ptr<void> Budget::allocate(std::string_view what, std::int64_t bytes) const {
  require(what, bytes);
  return hold(bytes, {detail::allocate_elements(bytes / 8 + 1, 8), detail::free_elements});
}

}  // namespace samebits::graph
