#pragma once

#include <cstdint>

namespace samebits::fast {

// Uninitialised working memory, aligned to 64 bytes. The thread keeps a few blocks of moderate size for its next
// call, because fresh pages cost more than the kernels that use them. Throws Error if memory has run out.
class Scratch {
 public:
  explicit Scratch(std::int64_t floats) {
    if (floats > 0) acquire(floats);
  }
  ~Scratch() {
    if (data_ != nullptr) release();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  float* data() const noexcept { return data_; }

 private:
  void acquire(std::int64_t floats);
  void release() noexcept;

  float* data_ = nullptr;
  std::int64_t capacity_floats_ = 0;
};

}  // namespace samebits::fast
