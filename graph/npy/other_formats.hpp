#pragma once

#include <string>
#include <string_view>

namespace samebits::graph {

// How much of a file's start is enough to tell what it is.
inline constexpr std::size_t kTellingBytes = 512;

// For a file that is not .npy: what it is and what to do, as the rest of a sentence that starts with its name.
std::string describe_other_format(std::string_view start);

}  // namespace samebits::graph
