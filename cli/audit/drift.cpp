#include <algorithm>
#include <map>

#include "cli/audit/map.hpp"
#include "cli/audit/tokens.hpp"

namespace samebits::cli::audit {
namespace {

// A mark that excuses nothing is itself a difference, so that marks cannot outlive their reasons.
void compare_callees(const Original& original, const Mirror& mirror, std::vector<std::string>& differences) {
  Names omitted;
  Names added;
  for (const std::string& name : original.callees) {
    if (!mirror.callees.contains(name)) omitted.insert(name);
  }
  for (const std::string& name : mirror.callees) {
    if (!original.callees.contains(name) && !original.signature_callees.contains(name)) added.insert(name);
  }
  const auto report = [&differences](const Names& names, const Names& excused, const char* before, const char* after) {
    for (const std::string& name : names) {
      if (!excused.contains(name)) differences.push_back(before + name + after);
    }
  };
  report(omitted, mirror.omitted, "calls ", ", but its mirror does not");
  report(added, mirror.added, "does not call ", ", but its mirror does");
  report(mirror.omitted, omitted, "has a mirror marked as omitting ", ", which is not a difference");
  report(mirror.added, added, "has a mirror marked as adding ", ", which is not a difference");
}

std::string other_tokens(const std::string& found, const std::string& recorded) {
  return "other tokens than were mirrored: their fingerprint is " + found + ", and the mirror records " +
         (recorded.empty() ? "none" : recorded);
}

std::vector<std::string> differences_between(const Original& original, const Mirror& mirror) {
  if (original.is_type != mirror.is_type) {
    return {original.is_type ? "is a type, but its mirror is a function" : "is a function, but its mirror is a type"};
  }
  std::vector<std::string> differences;
  if (original.line != mirror.cited_line) {
    differences.push_back("is at line " + std::to_string(original.line) + ", but its mirror cites line " +
                          std::to_string(mirror.cited_line));
  }
  if (original.parameters != mirror.parameters) {
    differences.push_back((original.is_type ? "has fields (" : "has parameters (") + joined(original.parameters) +
                          "), but its mirror has (" + joined(mirror.parameters) + ")");
  }
  for (const std::string& name : original.type_parameters) {
    if (!mirror.type_parameters.contains(name)) {
      differences.push_back("has the type parameter " + name + ", but its mirror does not");
    }
  }
  compare_callees(original, mirror, differences);
  if (original.fingerprint != mirror.fingerprint) {
    differences.push_back("has " + other_tokens(original.fingerprint, mirror.fingerprint));
  }
  return differences;
}

}  // namespace

std::vector<Problem> find_drift(Document& document, std::string_view bend_text) {
  std::vector<Problem> problems;
  const auto add = [&](const std::string& name, const std::string& message) {
    problems.push_back({document.name + '.' + name, message});
  };
  std::map<std::string, Entry*> entries;
  for (Entry& entry : document.entries) entries.emplace(entry.mirror.name, &entry);

  const BendDocument bend = read_bend(bend_text);
  if (bend.imports_fingerprint != document.imports_fingerprint) {
    problems.push_back(
        {document.name, "has imports with " + other_tokens(bend.imports_fingerprint, document.imports_fingerprint)});
  }
  Names seen;
  const Entry* previous = nullptr;
  for (const Original& original : bend.definitions) {
    const auto found = entries.find(original.name);
    if (!seen.insert(original.name).second) {
      add(original.name, "is defined again at line " + std::to_string(original.line));
    } else if (found == entries.end()) {
      add(original.name, "is at line " + std::to_string(original.line) + " of the document, but has no mirror");
    } else {
      if (previous != nullptr && found->second < previous) {
        add(original.name, "comes after " + previous->mirror.name + ", but its mirror comes before");
      }
      previous = found->second;
      found->second->original_text = original.text;
      for (const std::string& difference : differences_between(original, previous->mirror)) {
        add(original.name, difference);
      }
    }
  }
  for (const Entry& entry : document.entries) {
    if (!seen.contains(entry.mirror.name)) add(entry.mirror.name, "has a mirror, but is not in the document");
  }
  return problems;
}

}  // namespace samebits::cli::audit
