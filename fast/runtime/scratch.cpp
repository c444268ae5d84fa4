#include "fast/runtime/scratch.hpp"

#include <array>
#include <utility>

#include "samebits/tensor.hpp"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SAMEBITS_EXACT_SCRATCH
#endif
#endif

namespace samebits::fast {
namespace {

// AddressSanitizer sees an overrun only if each block is exactly as large as was asked for.
#if defined(SAMEBITS_EXACT_SCRATCH) || defined(__SANITIZE_ADDRESS__)
constexpr std::int64_t kLargestKeptFloats = 0;
#else
constexpr std::int64_t kLargestKeptFloats = std::int64_t{4} << 20;
#endif

struct Block {
  float* data = nullptr;
  std::int64_t floats = 0;
};

// Plain data, so that it can still be used by a call made while the thread is ending.
struct Kept {
  std::array<Block, 4> blocks;
  bool closed = false;
};
thread_local Kept kept;

struct FreeAtThreadEnd {
  ~FreeAtThreadEnd() {
    for (Block& block : kept.blocks) detail::free_elements(std::exchange(block, {}).data);
    kept.closed = true;
  }
};

}  // namespace

void Scratch::acquire(std::int64_t floats) {
  Block* best = nullptr;
  for (Block& block : kept.blocks) {
    if (block.floats >= floats && (best == nullptr || block.floats < best->floats)) best = &block;
  }
  const Block block = best != nullptr
                          ? std::exchange(*best, {})
                          : Block{static_cast<float*>(detail::allocate_elements(floats, sizeof(float))), floats};
  data_ = block.data;
  capacity_floats_ = block.floats;
}

void Scratch::release() noexcept {
  Block block{data_, capacity_floats_};
  if (block.floats <= kLargestKeptFloats && !kept.closed) {
    [[maybe_unused]] thread_local FreeAtThreadEnd free_at_thread_end;
    Block& smallest = *std::min_element(kept.blocks.begin(), kept.blocks.end(),
                                        [](const Block& a, const Block& b) { return a.floats < b.floats; });
    if (smallest.floats < block.floats) std::swap(smallest, block);
  }
  if (block.data != nullptr) detail::free_elements(block.data);
}

}  // namespace samebits::fast
