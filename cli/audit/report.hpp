#pragma once

#include <optional>
#include <string>

#include "cli/audit/map.hpp"

namespace samebits::cli::audit {

// `spec_dir` is where the documents were read, if they were. `with_texts` adds each definition's source.
std::string text_report(const Map& map, const std::optional<std::string>& spec_dir, bool with_texts = false);
std::string json_report(const Map& map, const std::optional<std::string>& spec_dir, bool with_texts = false);

// For the manual. It leaves out line numbers of C++ files, which change with every edit.
std::string markdown_tables(const Map& map);

}  // namespace samebits::cli::audit
