#pragma once

#include <functional>

namespace samebits::fast {

// Offers `worker(0)` to `worker(count - 1)` to the library's own threads and waits for those that started.
// When threads or memory run out some are skipped, so the caller must look for work that is left.
void run_on_own_threads(int count, const std::function<void(int)>& worker) noexcept;

}  // namespace samebits::fast
