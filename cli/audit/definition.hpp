// What the audit compares: a definition as a Bend document has it, and as its C++ mirror has it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace samebits::cli::audit {

using Names = std::set<std::string>;

struct Definition {
  std::string name;
  bool is_type = false;
  int line = 0;
  std::vector<std::string> parameters;  // a function's values, or a type's fields
  Names type_parameters;
  Names callees;                  // imported ones as Module.name
  std::string fingerprint;        // of the document's tokens: as they are, or as the mirror records them
  std::vector<std::string> text;  // its lines
};

struct Original : Definition {
  Names signature_callees;  // named by its types, so a mirror that checks those types calls them
};

struct Mirror : Definition {
  std::string cited_document;
  int cited_line = 0;

  // From `// Departure [omits NAME, ...] [adds NAME, ...]: why`.
  Names omitted;
  Names added;
  std::string departure;

  // From `// No fast code: why`.
  std::string why_no_fast_code;
};

struct BendDocument {
  std::string imports_fingerprint;  // of whatever precedes the first definition
  std::vector<Original> definitions;
};

// Accepts a listing, with a line number before each line.
BendDocument read_bend(std::string_view text);

// What ends a comment such as `reduction.bend:75, tokens 0123456789ab`. Empty if it has no such end.
std::string recorded_fingerprint(std::string_view comment);

// Every function and type that the file defines at namespace scope, cited or not.
std::vector<Mirror> read_mirror(std::string_view text);

}  // namespace samebits::cli::audit
