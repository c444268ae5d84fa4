#pragma once

#include <cstdint>

namespace samebits {

/// The default length of the runs that a grouped reduction adds left to right before it adds their sums in pairs.
/// The length changes the bits, so it is an argument of each such operation and is never tuned.
inline constexpr std::int64_t kDefaultGroup = 256;

/// The largest `group`; the smallest is 1.
inline constexpr std::int64_t kMaxGroup = std::int64_t{1} << 62;

}  // namespace samebits
