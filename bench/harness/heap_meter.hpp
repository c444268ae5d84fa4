#pragma once

#include <cstdint>
#include <functional>

namespace bench {

// The most memory from `operator new` that the process held at once during `action`, beyond what it held before.
std::int64_t most_heap_bytes(const std::function<void()>& action);

}  // namespace bench
