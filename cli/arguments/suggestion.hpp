#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace samebits::cli {

// The known name that was most likely meant by `typed`, or nothing if none comes close.
std::string nearest_name(std::string_view typed, const std::vector<std::string>& known);

}  // namespace samebits::cli
