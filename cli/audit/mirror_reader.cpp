// Reads the plain C++ that reference/spec is written in. It is not a C++ parser.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "cli/audit/definition.hpp"
#include "cli/audit/tokens.hpp"

namespace samebits::cli::audit {
namespace {

// Followed by a parenthesis, but not a call in Bend: C++ keywords, and what stands for `<>`, `1n+` and a type check.
bool is_notation(const Tokens& tokens, std::size_t place) {
  return tokens.is_one_of(place,
                          {"if", "for", "while", "switch", "return", "cons", "successor", "predecessor", "require"});
}

// `Array<F32>::new_(...)` calls Array.new, and `&cell` is Bend's `~cell`. Member functions and std:: are notation.
Names read_callees(const Tokens& tokens, std::size_t first, std::size_t end,
                   const std::vector<std::string>& parameters) {
  Names callees;
  for (std::size_t place = first; place < end; ++place) {
    if (!tokens[place].is_name() || is_notation(tokens, place) || tokens.is_one_of(place - 1, {".", "->", "::"}))
      continue;
    std::string name = tokens[place].text;
    std::size_t after = tokens.skip_angles(place + 1);
    for (; tokens.is(after, "::"); after = tokens.skip_angles(after + 2)) name += '.' + tokens[after + 1].text;

    const bool declared = tokens[place - 1].is_name() && !tokens.is_one_of(place - 1, {"return", "else"});
    const bool passed = tokens.is(place - 1, "&") && tokens.is_one_of(place - 2, {"(", ","});
    const bool is_function = std::isupper(static_cast<unsigned char>(name[name.rfind('.') + 1])) == 0;
    if (!(passed || (tokens.is(after, "(") && !declared)) || !is_function || name.starts_with("std.")) continue;
    if (name.ends_with('_')) name.pop_back();  // the bare name is a C++ keyword
    if (std::count(parameters.begin(), parameters.end(), name) == 0) callees.insert(name);
  }
  return callees;
}

// The last name of each declaration in a list that `separator` divides. Declarations with parentheses are not data.
std::vector<std::string> declared_names(const Tokens& tokens, std::size_t open, std::string_view separator) {
  const std::size_t close = tokens.skip(open) - 1;
  std::vector<std::string> names;
  std::string last;
  for (std::size_t place = open + 1; place < close; place = tokens.skip_angles(tokens.skip(place))) {
    if (tokens[place].is_name()) last = tokens[place].text;
    if (tokens.is_one_of(place, {"(", "{"})) last.clear();
    if (tokens.is(place, separator) && !last.empty()) names.push_back(std::exchange(last, ""));
  }
  if (separator == "," && !last.empty()) names.push_back(last);
  return names;
}

// The names in `[keyword a, b]`.
Names bracketed(const std::string& text, const std::string& keyword) {
  const std::size_t open = text.find('[' + keyword + ' ');
  if (open == std::string::npos) return {};
  const std::size_t first = open + keyword.size() + 2;
  const Tokens words({{0, text.substr(first, text.find(']', first) - first)}}, Language::kBend);
  Names names;
  for (std::size_t place = 0; place < words.size(); ++place) {
    if (words[place].is_name()) names.insert(words[place].text);
  }
  return names;
}

// The comment lines that end just above line `below`. A remark runs until the next one starts.
void read_comment(const std::vector<Line>& lines, int below, Mirror& mirror) {
  int first = below - 1;
  while (first > 0 && lines[first - 1].text.starts_with("//")) --first;
  std::string* remark = nullptr;
  for (int index = first; index < below - 1; ++index) {
    const std::string text = trimmed(lines[index].text.substr(2));
    const std::size_t suffix = text.find(".bend:");
    if (index == first && suffix != std::string::npos) {
      mirror.cited_document = text.substr(0, suffix);
      std::from_chars(text.data() + suffix + 6, text.data() + text.size(), mirror.cited_line);
      mirror.fingerprint = recorded_fingerprint(text);
    }
    if (text.starts_with("Departure")) remark = &mirror.departure;
    if (text.starts_with("No fast code:")) remark = &mirror.why_no_fast_code;
    if (remark != nullptr) *remark += ' ' + text;
  }
  const std::string marks = mirror.departure.substr(0, mirror.departure.find(':'));
  mirror.omitted = bracketed(marks, "omits");
  mirror.added = bracketed(marks, "adds");
  for (std::string* text : {&mirror.departure, &mirror.why_no_fast_code}) {
    *text = trimmed(text->substr(text->find(':') + 1));
  }
}

// Reads the declaration at `place`, adds it to `mirrors` if it defines a function or a type, and returns its end.
std::size_t read_declaration(const Tokens& tokens, std::size_t place, const std::vector<Line>& lines,
                             std::vector<Mirror>& mirrors) {
  Mirror mirror;
  const int first_line = tokens[place].line;
  read_comment(lines, first_line, mirror);
  if (tokens.is(place, "template")) {
    for (const std::size_t end = tokens.skip_angles(place + 1); place < end; ++place) {
      if (tokens.is(place, "class")) mirror.type_parameters.insert(tokens[place + 1].text);
    }
  }
  std::size_t body = place;
  while (body < tokens.size() && !tokens.is_one_of(body, {"{", ";"})) body = tokens.skip(body);
  const std::size_t end = tokens.skip(body);
  std::size_t open = place;
  while (open < body && !tokens.is(open, "(")) ++open;
  mirror.is_type = tokens.is_one_of(place, {"struct", "class", "enum"});
  if (!tokens.is(body, "{") || (!mirror.is_type && open == body)) return end;

  const Token& name = tokens[mirror.is_type ? body - 1 : open - 1];
  mirror.name = name.text;
  mirror.line = name.line;
  mirror.parameters = mirror.is_type ? declared_names(tokens, body, ";") : declared_names(tokens, open, ",");
  if (!mirror.is_type) mirror.callees = read_callees(tokens, body, end, mirror.parameters);
  for (int line = first_line; line <= tokens[end - 1].line; ++line) mirror.text.push_back(lines[line - 1].text);
  mirrors.push_back(mirror);
  return end;
}

}  // namespace

std::string recorded_fingerprint(std::string_view comment) {
  constexpr std::string_view kMark = ", tokens ";
  const std::size_t mark = comment.find(kMark);
  return mark == std::string_view::npos ? "" : trimmed(comment.substr(mark + kMark.size()));
}

std::vector<Mirror> read_mirror(std::string_view text) {
  const std::vector<Line> lines = split_lines(text);
  const Tokens tokens(lines, Language::kCpp);
  std::vector<Mirror> mirrors;
  for (std::size_t place = 0; place < tokens.size();) {
    if (tokens.is_one_of(place, {"namespace", "}", ";"})) {
      while (place < tokens.size() && !tokens.is_one_of(place, {"{", "}", ";"})) ++place;
      ++place;
    } else {
      place = read_declaration(tokens, place, lines, mirrors);
    }
  }
  return mirrors;
}

}  // namespace samebits::cli::audit
