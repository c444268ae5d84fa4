#include "operations/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <sstream>

namespace samebits::operations {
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
template <class Integer>
std::optional<Integer> take_number(std::string_view& text) {
  Integer number = 0;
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

template <class Integer>
Integer parse_within(std::string_view text, Integer least, Integer most) {
  std::string_view rest = trimmed(text);
  const std::optional<Integer> number = take_number<Integer>(rest);
  if (!number || !rest.empty() || *number < least || *number > most) {
    throw BadText("it takes a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return *number;
}

ScaleFactors parse_factors(std::string_view text) {
  ScaleFactors factors;
  std::istringstream list{std::string(without_brackets(trimmed(text)))};
  for (std::string number; std::getline(list, number, ',');) {
    if (factors.count == factors.values.size()) throw BadText("the limit is 3 numbers");
    factors.values[factors.count++] = parse_real(number);
  }
  return factors;
}

Padding parse_padding(std::string_view text) {
  const Dims list = parse_list(text);
  if (list.size() == 1) return list[0];
  if (list.size() == 2) return {list[0], list[1]};
  if (list.size() == 4) return {list[0], list[1], list[2], list[3]};
  throw BadText("it takes one number, H,W or TOP,LEFT,BOTTOM,RIGHT");
}

}  // namespace

Dims parse_list(std::string_view text) {
  Dims list;
  for (std::string_view rest = without_brackets(trimmed(text)); !rest.empty();) {
    const std::optional<std::int64_t> number = take_number<std::int64_t>(rest);
    if (!number || (!rest.empty() && !take_separator(rest))) {
      throw BadText("it takes whole numbers below 2^63, written like 3,3 or 3x3 or '(3, 3)'");
    }
    if (list.size() == kMaxRank) throw BadText("the limit is " + std::to_string(kMaxRank) + " numbers");
    list.push_back(*number);
  }
  return list;
}

std::int64_t parse_number(std::string_view text, std::int64_t least, std::int64_t most) {
  return parse_within(text, least, most);
}

Size2 parse_size(std::string_view text) {
  const Dims list = parse_list(text);
  if (list.size() == 1) return list[0];
  if (list.size() == 2) return {list[0], list[1]};
  throw BadText("it takes one number or H,W");
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> words) {
  const auto found = std::find(words.begin(), words.end(), text);
  if (found != words.end()) return found - words.begin();
  std::string listed;
  for (const std::string_view word : words) listed += (listed.empty() ? "" : " or ") + std::string(word);
  throw BadText("it takes " + listed);
}

// A real goes through a double, so that it has the bits that Python gives it.
double parse_real(std::string_view text) {
  const std::string word(trimmed(text));
  char* end = nullptr;
  const double number = std::strtod(word.c_str(), &end);
  if (word.empty() || end != word.c_str() + word.size()) throw BadText("it takes a number, such as 0.5 or 1e-5");
  return number;
}

Value parse_value(const AttributeInfo& attribute, std::string_view text) {
  constexpr std::string_view kTruths[] = {"false", "true"};
  const bool is_word = !attribute.words.empty() && !text.empty() && std::isalpha(static_cast<unsigned char>(text[0]));
  switch (is_word ? AttributeType::choice : attribute.type) {
    case AttributeType::flag:
      return parse_choice(text, kTruths) == 1;
    case AttributeType::integer:
      return parse_number(text, attribute.least, attribute.most);
    case AttributeType::seed:
      return parse_within<std::uint64_t>(text, 0, UINT64_MAX);
    case AttributeType::real:
      return static_cast<float>(parse_real(text));
    case AttributeType::list:
      return parse_list(text);
    case AttributeType::size:
      return parse_size(text);
    case AttributeType::padding:
      return parse_padding(text);
    case AttributeType::factors:
      return parse_factors(text);
    case AttributeType::choice:
      break;
  }
  return Word{parse_choice(text, attribute.words)};
}

std::string default_text(const AttributeInfo& attribute) {
  if (attribute.type == AttributeType::choice) return std::string(attribute.words.front());
  if (const bool* flag = std::get_if<bool>(&attribute.fallback)) return *flag ? "true" : "false";
  if (const std::int64_t* integer = std::get_if<std::int64_t>(&attribute.fallback)) return std::to_string(*integer);
  if (const float* real = std::get_if<float>(&attribute.fallback)) {
    char text[16];
    std::snprintf(text, sizeof text, "%g", *real);
    return text;
  }
  return std::string(attribute.if_absent);
}

std::string_view name_of(AttributeType type) {
  constexpr std::string_view kNames[] = {"flag", "integer", "seed",    "real",  "list",
                                         "size", "padding", "factors", "choice"};
  return kNames[static_cast<int>(type) - 1];
}

}  // namespace samebits::operations
