// Sorting. An element's key is its rank among floats and then its place, so no two are equal, and every method of
// sorting gives the same list.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "fast/indexing/plan.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using Key = std::uint64_t;

// Below this, comparisons take less time than clearing and adding up the counts of a radix sort.
constexpr std::int64_t kShortestRadixLine = 128;

SAMEBITS_INLINE Key key_of(float value, bool descending, std::int64_t place) {
  const std::int32_t bits = bits_of(canonical(value)), size = bits & INT32_MAX;
  const std::uint32_t rank = 0x80000000U + static_cast<std::uint32_t>(bits < 0 ? -size : size);
  return Key{descending ? ~rank : rank} << 32 | static_cast<Key>(place);
}

// Stable, so the places, which ascend, need no pass.
void sort_by_rank(Key* keys, std::int64_t count, Key* spare) {
  for (int shift = 32; shift < 64; shift += 8, std::swap(keys, spare)) {
    std::array<std::int64_t, 256> starts{};
    for (std::int64_t at = 0; at < count; ++at) ++starts[keys[at] >> shift & 255];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
    for (std::int64_t at = 0; at < count; ++at) spare[starts[keys[at] >> shift & 255]++] = keys[at];
  }
}

}  // namespace

void sort_lines(const SortPlan& plan, std::int64_t task, float* scratch) {
  const auto columns = plan.inner.take(task), lines = plan.outer.take(task);
  const std::int64_t inner = plan.inner.count, length = plan.length;
  auto* const keys = reinterpret_cast<Key*>(scratch);
  for (std::int64_t line = lines.begin; line < lines.end; ++line) {
    for (std::int64_t column = columns.begin; column < columns.end; ++column) {
      const float* const input = plan.input + line * length * inner + column;
      for (std::int64_t at = 0; at < length; ++at) keys[at] = key_of(input[at * inner], plan.descending, at);
      if (plan.kept * 32 <= length) {
        std::partial_sort(keys, keys + plan.kept, keys + length);
      } else if (length < kShortestRadixLine) {
        std::sort(keys, keys + length);
      } else {
        sort_by_rank(keys, length, keys + length);
      }
      for (std::int64_t at = 0, cell = line * plan.kept * inner + column; at < plan.kept; ++at, cell += inner) {
        plan.indices[cell] = static_cast<std::uint32_t>(keys[at]);
        plan.values[cell] = canonical(input[plan.indices[cell] * inner]);
      }
    }
  }
}

SAMEBITS_TARGET_END
