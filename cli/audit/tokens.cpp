#include "cli/audit/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace samebits::cli::audit {
namespace {

constexpr std::string_view kSpaces = " \t\r";

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::size_t token_length(std::string_view rest, Language language) {
  std::size_t length = 0;
  while (length < rest.size() &&
         (is_word_character(rest[length]) || (language == Language::kBend && length > 0 && rest[length] == '.'))) {
    ++length;
  }
  if (length > 0) return length;
  if (rest.front() == '"') {
    for (length = 1; length < rest.size() && rest[length] != '"';) length += rest[length] == '\\' ? 2 : 1;
    return std::min(length + 1, rest.size());
  }
  return rest.starts_with("->") || rest.starts_with("::") ? 2 : 1;
}

}  // namespace

bool Token::is_name() const {
  return !text.empty() && is_word_character(text.front()) &&
         std::isdigit(static_cast<unsigned char>(text.front())) == 0;
}

std::vector<Line> split_lines(std::string_view text, int first_number) {
  std::vector<Line> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.push_back({first_number++, std::string(text.substr(0, end))});
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(kSpaces) + 1 - first));
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

Tokens::Tokens(const std::vector<Line>& lines, Language language) {
  for (const Line& line : lines) {
    std::string_view rest = line.text;
    for (bool first = true;; first = false) {
      const std::size_t spaces = std::min(rest.find_first_not_of(kSpaces), rest.size());
      rest.remove_prefix(spaces);
      if (rest.empty() || rest.starts_with('#') || (language == Language::kCpp && rest.starts_with("//"))) break;
      const std::size_t length = token_length(rest, language);
      if (rest.front() != '"' || language == Language::kBend) {
        tokens_.push_back({std::string(rest.substr(0, length)), line.number, first, !first && spaces == 0});
      }
      rest.remove_prefix(length);
    }
  }
}

bool Tokens::is_one_of(std::size_t place, std::initializer_list<std::string_view> texts) const {
  return std::find(texts.begin(), texts.end(), (*this)[place].text) != texts.end();
}

std::size_t Tokens::skip(std::size_t place) const {
  std::ptrdiff_t depth = 0;
  do {
    if (is_one_of(place, {"(", "[", "{"})) ++depth;
    if (is_one_of(place, {")", "]", "}"})) --depth;
    ++place;
  } while (depth > 0 && place < size());
  return place;
}

std::size_t Tokens::skip_angles(std::size_t place) const {
  if (!is(place, "<")) return place;
  int depth = 0;
  for (std::size_t end = place; end < size(); ++end) {
    if (is(end, "<")) {
      ++depth;
    } else if (is(end, ">")) {
      if (--depth == 0) return end + 1;
    } else if (!is_word_character((*this)[end].text.front()) && !is_one_of(end, {"::", ",", "=", "*", "."})) {
      break;  // it was a comparison
    }
  }
  return place;
}

}  // namespace samebits::cli::audit
