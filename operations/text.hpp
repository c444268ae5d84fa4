// Attributes as people type them.
#pragma once

#include <stdexcept>

#include "operations/parameters.hpp"

namespace samebits::operations {

// Text that cannot be read. The message is only the rule, such as "it takes one number or H,W": the caller knows what
// the argument is called and how to quote it.
class BadText : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// A flag is "true" or "false".
Value parse_value(const AttributeInfo& attribute, std::string_view text);

// Whole numbers, written like 3,3 or 3x3 or (3, 3) or [3 3].
Dims parse_list(std::string_view text);
std::int64_t parse_number(std::string_view text, std::int64_t least, std::int64_t most);
double parse_real(std::string_view text);
Size2 parse_size(std::string_view text);
// The position of the text among `words`.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> words);

// The default, or what leaving the attribute out means. Empty if it is required.
std::string default_text(const AttributeInfo& attribute);

}  // namespace samebits::operations
