#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>

#include "samebits/shape.hpp"

namespace samebits::graph {

// The machine's memory, or its container's limit if that is lower.
std::int64_t memory_bytes();

// Counts the memory in use against a limit. Allocation past the machine's may well succeed, and the process be killed
// later, so it is refused first.
class Budget {
 public:
  explicit Budget(std::int64_t limit) : limit_(limit) {}

  // A count of its own that starts from this one's.
  Budget continued() const;
  // Refuses `what` unless this much more fits.
  void require(std::string_view what, std::int64_t bytes) const;
  // Refuses a tensor that would not fit by itself, even if it is only a view.
  void require_tensor(const Shape& shape, std::int64_t element_bytes) const;
  // Counts `bytes` for as long as the result lives. It points to `memory`.
  std::shared_ptr<void> hold(std::int64_t bytes, std::shared_ptr<void> memory = nullptr) const;
  // Counted memory, aligned to a cache line.
  std::shared_ptr<void> allocate(std::string_view what, std::int64_t bytes) const;

 private:
  std::int64_t limit_;
  std::shared_ptr<std::atomic<std::int64_t>> used_ = std::make_shared<std::atomic<std::int64_t>>(0);
};

}  // namespace samebits::graph
