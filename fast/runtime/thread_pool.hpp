#pragma once

#include <functional>

namespace samebits::fast {

// Calls `worker(0)` on this thread, and offers `worker(1)` to `worker(count - 1)` to the idle threads of the library's
// pool. An offer that nobody has taken when `worker(0)` returns is withdrawn; the others are waited for.
// `worker` must not throw.
void run_on_pool(int count, const std::function<void(int)>& worker) noexcept;

}  // namespace samebits::fast
