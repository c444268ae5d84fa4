#pragma once

#include <functional>
#include <utility>

namespace samebits::reference {

// While it lives, this thread's plain loops call `listener` often. An exception from it ends the operation, which is
// how Ctrl-C stops one. The shared steps beat (`canonical`, a sum's total, the walks), so an operation need not.
class Heartbeat {
 public:
  explicit Heartbeat(std::function<void()> listener)
      : listener_(std::move(listener)), outer_(std::exchange(current_, this)) {}
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat() { current_ = outer_; }

  static void beat() {
    if (current_ != nullptr && ++current_->beats_ % kBeatsPerCall == 0) current_->listener_();
  }

 private:
  static constexpr unsigned kBeatsPerCall = 64;
  static inline thread_local Heartbeat* current_ = nullptr;

  std::function<void()> listener_;
  Heartbeat* outer_;
  unsigned beats_ = 0;
};

}  // namespace samebits::reference
