#include <openssl/sha.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "cli/audit/definition.hpp"
#include "cli/audit/tokens.hpp"

namespace samebits::cli::audit {
namespace {

// A text is a listing if each line that is not blank starts with a number. Those numbers are then the line numbers.
std::vector<Line> without_line_numbers(const std::vector<Line>& lines) {
  std::vector<Line> bare;
  for (const Line& line : lines) {
    const std::string text = trimmed(line.text);
    if (text.empty()) continue;
    int number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc()) return lines;
    std::string rest = end;
    for (const std::string_view separator : {":", "|", ".", "\u2192", "\u2502"}) {
      if (trimmed(rest).starts_with(separator)) {
        rest.erase(0, rest.find(separator) + separator.size());
        break;
      }
    }
    bare.push_back({number, rest});
  }
  return bare;
}

bool starts_definition(const Tokens& tokens, std::size_t place) {
  return tokens[place].starts_line && tokens.is_one_of(place, {"def", "type"}) && tokens[place + 1].is_name();
}

// Each `name: Type` in the tokens from `first` to `end`, outside any inner group.
void read_parameters(const Tokens& tokens, std::size_t first, std::size_t end, Original& definition) {
  for (std::size_t place = first; place < end; place = tokens.skip(place)) {
    if (!tokens[place].is_name() || !tokens.is(place + 1, ":")) continue;
    if (tokens.is_one_of(place + 2, {"Data", "Type"})) {
      definition.type_parameters.insert(tokens[place].text);
    } else {
      definition.parameters.push_back(tokens[place].text);
    }
  }
}

// Functions that are applied, or passed with `~`. Types and constructors start with a capital.
Names read_callees(const Tokens& tokens, std::size_t first, std::size_t end,
                   const std::vector<std::string>& parameters) {
  Names callees;
  for (std::size_t place = first; place < end; ++place) {
    const std::string& name = tokens[place].text;
    const bool used = (tokens.is(place + 1, "(") && tokens[place + 1].joined) || tokens.is(place - 1, "~");
    if (!used || !tokens[place].is_name()) continue;
    const bool is_function = std::isupper(static_cast<unsigned char>(name[name.rfind('.') + 1])) == 0;
    if (is_function && std::count(parameters.begin(), parameters.end(), name) == 0) callees.insert(name);
  }
  return callees;
}

void read_function(const Tokens& tokens, std::size_t open, std::size_t end, Original& definition) {
  std::size_t colon = std::min(tokens.skip(open), end);
  read_parameters(tokens, open + 1, colon, definition);
  while (colon < end && !tokens.is(colon, ":")) colon = tokens.skip(colon);
  definition.signature_callees = read_callees(tokens, open, std::min(colon, end), definition.parameters);
  definition.callees = read_callees(tokens, colon, end, definition.parameters);
}

// `type Name<parameters> is Data:`, and then each constructor with its fields.
void read_type(const Tokens& tokens, std::size_t first, std::size_t end, Original& definition) {
  std::size_t is = first;
  while (is < end && !tokens.is(is, "is")) ++is;
  read_parameters(tokens, first, is, definition);
  for (std::size_t place = is; place < end; place = tokens.skip(place)) {
    if (tokens.is(place, "{")) read_parameters(tokens, place + 1, std::min(tokens.skip(place), end), definition);
  }
}

// The first 48 bits of the SHA-256 of the tokens, with a newline after each.
std::string fingerprint_of(const Tokens& tokens, std::size_t first, std::size_t end) {
  std::string text;
  for (std::size_t place = first; place < end; ++place) text += tokens[place].text + '\n';
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest);
  std::string digits;
  for (int byte = 0; byte < 6; ++byte)
    digits += {"0123456789abcdef"[digest[byte] >> 4], "0123456789abcdef"[digest[byte] & 15]};
  return digits;
}

}  // namespace

BendDocument read_bend(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  const std::vector<Line> lines = without_line_numbers(split_lines(text));
  const Tokens tokens(lines, Language::kBend);
  const auto next_definition = [&tokens](std::size_t place) {
    while (place < tokens.size() && !starts_definition(tokens, place)) ++place;
    return place;
  };
  BendDocument document{fingerprint_of(tokens, 0, next_definition(0)), {}};
  auto line = lines.begin();
  for (std::size_t start = next_definition(0), end = 0; start < tokens.size(); start = end) {
    end = next_definition(start + 1);
    Original& definition = document.definitions.emplace_back();
    definition.name = tokens[start + 1].text;
    definition.is_type = tokens.is(start, "type");
    definition.line = tokens[start].line;
    definition.fingerprint = fingerprint_of(tokens, start, end);
    for (; line != lines.end() && line->number <= tokens[end - 1].line; ++line) {
      if (line->number >= definition.line) definition.text.push_back(line->text);
    }
    (definition.is_type ? read_type : read_function)(tokens, start + 2, end, definition);
  }
  return document;
}

}  // namespace samebits::cli::audit
