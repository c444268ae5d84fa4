#include "cli/arguments/values.hpp"

#include <algorithm>
#include <charconv>

#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string_view without_brackets(std::string_view text) {
  const bool enclosed =
      (text.starts_with('(') && text.ends_with(')')) || (text.starts_with('[') && text.ends_with(']'));
  return enclosed ? trimmed(text.substr(1, text.size() - 2)) : text;
}

// Takes a number off the front of `text`.
std::optional<std::int64_t> take_number(std::string_view& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

// Takes what stands between two numbers. Only a comma may end a list, as in Python's (3,).
bool take_separator(std::string_view& text) {
  const bool spaced = text.starts_with(' ');
  text = trimmed(text);
  for (const std::string_view mark : {",", "x", "X", "×"}) {
    if (!text.starts_with(mark)) continue;
    text = trimmed(text.substr(mark.size()));
    return mark == "," || !text.empty();
  }
  return spaced;
}

}  // namespace

void refuse_flag(const Flag& flag, const std::string& rule) {
  throw Refusal(std::string(flag.name) + " is " + quote(flag.text) + "; " + rule);
}

Dims parse_list(const Flag& flag) {
  Dims list;
  for (std::string_view rest = without_brackets(trimmed(flag.text)); !rest.empty();) {
    const std::optional<std::int64_t> number = take_number(rest);
    if (!number || (!rest.empty() && !take_separator(rest))) {
      refuse_flag(flag, "it takes whole numbers below 2^63, written like 3,3 or 3x3 or '(3, 3)'");
    }
    if (list.size() == kMaxRank) refuse_flag(flag, "the limit is " + std::to_string(kMaxRank) + " numbers");
    list.push_back(*number);
  }
  return list;
}

std::int64_t parse_number(const Flag& flag, std::int64_t least, std::int64_t most) {
  std::string_view rest = trimmed(flag.text);
  const std::optional<std::int64_t> number = take_number(rest);
  if (!number || !rest.empty() || *number < least || *number > most) {
    refuse_flag(flag, "it takes a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return *number;
}

Size2 parse_size(const Flag& flag) {
  const Dims list = parse_list(flag);
  if (list.size() == 1) return list[0];
  if (list.size() == 2) return {list[0], list[1]};
  refuse_flag(flag, "it takes one number or H,W");
}

Padding parse_padding(const Flag& flag) {
  const Dims list = parse_list(flag);
  if (list.size() == 1) return list[0];
  if (list.size() == 2) return {list[0], list[1]};
  if (list.size() == 4) return {list[0], list[1], list[2], list[3]};
  refuse_flag(flag, "it takes one number, H,W or TOP,LEFT,BOTTOM,RIGHT");
}

std::size_t parse_choice(const Flag& flag, std::initializer_list<std::string_view> choices) {
  const auto found = std::find(choices.begin(), choices.end(), flag.text);
  if (found != choices.end()) return found - choices.begin();
  std::string listed;
  for (const std::string_view choice : choices) listed += (listed.empty() ? "" : " or ") + std::string(choice);
  refuse_flag(flag, "it takes " + listed);
}

}  // namespace samebits::cli
