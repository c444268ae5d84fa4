// Messages that quote what a file holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace samebits::graph {

// The start of `bytes` in single quotes, with all but printable ASCII escaped.
std::string quote(std::string_view bytes);

// A name from a model in single quotes, made printable, and cut short if it is very long.
std::string named(std::string_view name);

// `text` with control characters and broken UTF-8 escaped, so that it is one line and cannot steer a terminal.
std::string printable(std::string_view text);

std::string joined(const std::vector<std::string>& items, std::string_view separator);

// Such as "1.5 GiB".
std::string bytes_text(std::int64_t bytes);

}  // namespace samebits::graph
