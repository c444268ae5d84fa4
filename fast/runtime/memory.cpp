#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <memory>
#include <new>

#include "fast/runtime/validate.hpp"

namespace samebits::detail {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kHugePagesFromBytes = std::size_t{4} << 20;

// A fresh large output otherwise takes a page fault every 4 KiB, which costs more than most kernels.
void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < kHugePagesFromBytes) return;
  if (std::align(kPageBytes, kPageBytes, memory, bytes) != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace

void* allocate_elements(std::int64_t count, std::size_t element_bytes) {
  if (count == 0) return nullptr;
  std::size_t bytes = 0;
  void* memory =
      __builtin_mul_overflow(count, element_bytes, &bytes) ? nullptr : ::operator new(bytes, kCacheLine, std::nothrow);
  if (memory == nullptr) {
    fast::refuse(ErrorCode::out_of_memory, "out of memory: ", count, " elements of ", element_bytes,
                 " bytes could not be allocated");
  }
  prefer_huge_pages(memory, bytes);
  return memory;
}

void free_elements(void* elements) noexcept { ::operator delete(elements, kCacheLine); }

}  // namespace samebits::detail
