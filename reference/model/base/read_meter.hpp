#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace samebits::reference::model {

// Counts this thread's array reads while it lives. The mirrored functions have no argument for a progress report, and
// each of them spends its time reading. The count has no effect on any result.
class ReadMeter {
 public:
  explicit ReadMeter(std::function<void(std::uint64_t reads)> report)
      : report_(std::move(report)), outer_(std::exchange(current_, this)) {}
  ReadMeter(const ReadMeter&) = delete;
  ReadMeter& operator=(const ReadMeter&) = delete;
  ~ReadMeter() { current_ = outer_; }

  static void count_read() {
    ReadMeter* meter = current_;
    if (meter != nullptr && ++meter->reads_ % kReadsPerReport == 0) meter->report_(meter->reads_);
  }

 private:
  static constexpr std::uint64_t kReadsPerReport = 1 << 16;
  static inline thread_local ReadMeter* current_ = nullptr;

  std::function<void(std::uint64_t)> report_;
  ReadMeter* outer_;
  std::uint64_t reads_ = 0;
};

}  // namespace samebits::reference::model
