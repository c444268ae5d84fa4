// The map from each definition to its mirror, its fast code and its evidence, derived from the project's sources.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/audit/definition.hpp"

namespace samebits::cli::audit {

// A whole mirror, or a piece of another file that starts at a `// Stands for:` or `// Covers:` line.
struct Excerpt {
  std::string_view path;  // from the project's root
  int first_line = 0;
  std::string_view text;
};

// As they were when this program was built.
std::vector<Excerpt> embedded_sources();

// A function, a type or a test.
struct Place {
  std::string name;
  std::string path;
  int line = 0;
};

struct Entry {
  Mirror mirror;
  std::vector<Place> fast_code;
  std::vector<Place> properties;
  std::vector<Place> proofs;
  std::vector<std::string> original_text = {};  // once the document has been compared
};

struct Document {
  std::string name;
  std::string citation;  // package, version and file
  std::string mirror_path;
  std::string imports_fingerprint;
  std::vector<Entry> entries;
};

struct Problem {
  std::string subject;  // document.name, or a document
  std::string message;
};

struct Map {
  std::vector<Document> documents;
  std::vector<Problem> problems;
  bool has_evidence = false;  // False in a build from sources without properties/.
};

// Problems: a marker that names no definition; a mirror with no citation or fingerprint, with neither fast code nor a
// reason, or with no evidence in a map that has some.
Map build_map(const std::vector<Excerpt>& sources);

// How the document's text differs from the one that was mirrored, and the mirror from it beyond its marked departures.
// Gives each entry its original's text.
std::vector<Problem> find_drift(Document& document, std::string_view bend_text);

}  // namespace samebits::cli::audit
