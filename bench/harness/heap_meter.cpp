// Replaces the global allocation functions, to count what passes through them. The other forms call these.

#include "bench/harness/heap_meter.hpp"

#include <malloc.h>

#include <atomic>
#include <new>

namespace {

std::atomic<bool> counting{false};
std::atomic<std::int64_t> held{0}, most{0};

void* count_in(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  if (counting) {
    const std::int64_t now = held += static_cast<std::int64_t>(malloc_usable_size(memory));
    for (std::int64_t seen = most; seen < now && !most.compare_exchange_weak(seen, now);) {
    }
  }
  return memory;
}

void count_out(void* memory) noexcept {
  if (counting) held -= static_cast<std::int64_t>(malloc_usable_size(memory));
  free(memory);
}

}  // namespace

void* operator new(std::size_t bytes) { return count_in(malloc(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return count_in(memalign(static_cast<std::size_t>(alignment), bytes));
}
void operator delete(void* memory) noexcept { count_out(memory); }
void operator delete(void* memory, std::size_t) noexcept { count_out(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { count_out(memory); }

std::int64_t bench::most_heap_bytes(const std::function<void()>& action) {
  held = most = 0;
  counting = true;
  action();
  counting = false;
  return most;
}
