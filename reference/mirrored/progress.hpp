#pragma once

#include <functional>
#include <utility>

namespace samebits::reference::mirrored {

// While it lives, this thread's mirrored operations call `listener` now and then with the fraction done, from 0 to 1.
// An exception from the listener ends the operation.
class ProgressScope {
 public:
  explicit ProgressScope(std::function<void(double fraction)> listener)
      : listener_(std::move(listener)), outer_(std::exchange(current_, this)) {}
  ProgressScope(const ProgressScope&) = delete;
  ProgressScope& operator=(const ProgressScope&) = delete;
  ~ProgressScope() { current_ = outer_; }

  static void report(double done, double total) {
    if (current_ != nullptr && current_->listener_) current_->listener_(done < total ? done / total : 1.0);
  }

 private:
  static inline thread_local ProgressScope* current_ = nullptr;

  std::function<void(double)> listener_;
  ProgressScope* outer_;
};

}  // namespace samebits::reference::mirrored
