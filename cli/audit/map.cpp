#include "cli/audit/map.hpp"

#include <map>

#include "cli/audit/tokens.hpp"

namespace samebits::cli::audit {
namespace {

constexpr std::string_view kMirrorDirectory = "reference/spec/";

Document read_document(const Excerpt& source) {
  Document document;
  const std::string_view file = source.path.substr(kMirrorDirectory.size());
  document.name = file.substr(0, file.find('.'));
  document.mirror_path = source.path;
  constexpr std::string_view kOpening = "// Mirrors ";
  if (source.text.starts_with(kOpening)) {
    document.citation = source.text.substr(kOpening.size(), source.text.find(':') - kOpening.size());
  }
  for (const Line& line : split_lines(source.text)) {
    if (line.text.starts_with("// Its imports")) document.imports_fingerprint = recorded_fingerprint(line.text);
  }
  for (const Mirror& mirror : read_mirror(source.text)) document.entries.push_back({mirror, {}, {}, {}});
  return document;
}

// The names after the marker's colon. A trailing comma continues the list on the next comment line.
std::vector<std::string> marked_names(const std::vector<Line>& lines) {
  std::string list = trimmed(lines.front().text.substr(lines.front().text.find(':') + 1));
  for (std::size_t index = 1; index < lines.size() && list.ends_with(','); ++index) {
    const std::string next = trimmed(lines[index].text);
    if (!next.starts_with("//") || next.find(':') != std::string::npos) break;
    list += next.substr(2);
  }
  const Tokens words({{0, list}}, Language::kBend);
  std::vector<std::string> names;
  for (std::size_t place = 0; place < words.size(); ++place) {
    if (words[place].is_name()) names.push_back(words[place].text);
  }
  return names;
}

// The test, type or function that is declared first below a marker.
Place marked_place(const Excerpt& source, const std::vector<Line>& lines) {
  const Tokens tokens(lines, Language::kCpp);
  std::size_t place = tokens.is(0, "template") ? tokens.skip_angles(1) : 0;
  if (tokens.is_one_of(place, {"struct", "class", "using"})) {
    return {tokens[place + 1].text, std::string(source.path), tokens[place].line};
  }
  while (place < tokens.size() && !tokens.is_one_of(place + 1, {"(", "=", "{", ";"})) place = tokens.skip(place);
  std::string name = tokens[place].text;
  if (tokens.is(place - 1, "::")) name = tokens[place - 2].text + "::" + name;
  const bool is_test_macro = name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  if (is_test_macro && tokens.is(place + 3, ",")) name = tokens[place + 2].text + '.' + tokens[place + 4].text;
  return {name, std::string(source.path), tokens[place].line};
}

void read_marker(const Excerpt& source, const std::map<std::string, Entry*>& entries, std::vector<Problem>& problems) {
  const std::vector<Line> lines = split_lines(source.text, source.first_line);
  const Place place = marked_place(source, lines);
  const std::string where = std::string(source.path) + ':' + std::to_string(source.first_line);
  const bool stands_for = trimmed(lines.front().text).starts_with("// Stands for:");
  for (const std::string& name : marked_names(lines)) {
    const auto found = entries.find(name);
    if (found == entries.end()) {
      problems.push_back({name, "is named at " + where + ", but there is no such definition"});
    } else if (place.name.empty()) {
      problems.push_back({name, "is named at " + where + ", but no declaration follows"});
    } else if (stands_for) {
      found->second->fast_code.push_back(place);
    } else if (source.path.starts_with("properties/proofs/")) {
      found->second->proofs.push_back(place);
    } else {
      found->second->properties.push_back(place);
    }
  }
}

void check_complete(const Document& document, const Entry& entry, bool needs_evidence, std::vector<Problem>& problems) {
  const auto add = [&](const char* message) { problems.push_back({document.name + '.' + entry.mirror.name, message}); };
  if (entry.mirror.cited_document != document.name || entry.mirror.cited_line <= 0) {
    add("does not cite a line of its document");
  } else if (entry.mirror.fingerprint.empty()) {
    add("records no fingerprint of its original's tokens");
  }
  if (entry.fast_code.empty() && entry.mirror.why_no_fast_code.empty()) {
    add("has no fast code, and its mirror does not say why");
  }
  if (!entry.fast_code.empty() && !entry.mirror.why_no_fast_code.empty()) {
    add("has fast code, but its mirror says that it has none");
  }
  if (needs_evidence && entry.properties.empty() && entry.proofs.empty()) add("is covered by no property or proof");
}

}  // namespace

Map build_map(const std::vector<Excerpt>& sources) {
  Map map;
  for (const Excerpt& source : sources) {
    if (source.path.starts_with(kMirrorDirectory)) map.documents.push_back(read_document(source));
  }
  std::map<std::string, Entry*> entries;
  for (Document& document : map.documents) {
    for (Entry& entry : document.entries) {
      const std::string name = document.name + '.' + entry.mirror.name;
      if (!entries.emplace(name, &entry).second) map.problems.push_back({name, "is mirrored twice"});
    }
  }
  for (const Excerpt& source : sources) {
    if (!source.path.starts_with(kMirrorDirectory)) read_marker(source, entries, map.problems);
    if (source.path.starts_with("properties/")) map.has_evidence = true;
  }
  for (const Document& document : map.documents) {
    for (const Entry& entry : document.entries) check_complete(document, entry, map.has_evidence, map.problems);
  }
  return map;
}

}  // namespace samebits::cli::audit
