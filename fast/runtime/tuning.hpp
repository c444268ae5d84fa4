#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "samebits/options.hpp"

namespace samebits::fast {

// A size that only speed depends on, such as a tile's side or the length from which another method pays. Planners read
// it through `Call::size`, so that a test can shrink it and reach, with a small case, what only large ones would.
// A plan must be right for `usual`, and for `least` times any power of two below that.
struct Tunable {
  std::string_view name;
  std::int64_t usual;
  std::int64_t least;
};

}  // namespace samebits::fast

// What a test decides in place of the planners.
struct samebits::detail::Tuning {
  int workers = 0;                                         // If not 0, every plan is made for exactly this many.
  std::function<std::int64_t(const fast::Tunable&)> size;  // If set, gives each size.
  std::optional<bool> is_intel = {};                       // If set, stands in for the kind of CPU.
};
