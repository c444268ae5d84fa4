// The values of flags. Each function throws a Refusal that names the flag, its value and the rule.
#pragma once

#include <initializer_list>
#include <string_view>

#include "samebits/shape.hpp"
#include "samebits/window.hpp"

namespace samebits::cli {

struct Flag {
  std::string_view name;
  std::string_view text;
};

[[noreturn]] void refuse_flag(const Flag& flag, const std::string& rule);

// Whole numbers as people type them: 3,3 or 3x3 or (3, 3) or [3 3].
Dims parse_list(const Flag& flag);

std::int64_t parse_number(const Flag& flag, std::int64_t least, std::int64_t most);
Size2 parse_size(const Flag& flag);
Padding parse_padding(const Flag& flag);

// The position of the text among `choices`.
std::size_t parse_choice(const Flag& flag, std::initializer_list<std::string_view> choices);

}  // namespace samebits::cli
