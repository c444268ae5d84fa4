// The table of operations. The command, `verify`, the Python binding, the benchmark and the tests of awkward callers
// iterate over it, and name no operation themselves. The rows are in rows/, with one file for each family.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "operations/parameters.hpp"
#include "samebits/options.hpp"

namespace samebits {
struct ImageRange;
class PackedWeights;
class PartialGradient;
}  // namespace samebits

namespace samebits::operations {

class Call;
class Cases;
class Plain;

struct OutputRule {
  const OutputInfo* info;
  Shape (*shape)(const Call&);  // May throw Error. What it lets pass, an engine may still refuse.
};

// How the mirror of the specification runs one of the documents' own operations.
struct Mirror {
  void (*run)(const Plain&) = nullptr;
  std::int64_t (*tree_elements)(const Call&) = nullptr;  // Roughly the most that its trees hold at once.
  bool (*covers)(const Call&) = nullptr;                 // If null, it can run every call.
};

// A call whose operands have been put in another form. It refers to the Call, which must outlive it.
struct Prepared {
  std::function<void(const Options&)> run;
  std::function<void()> finish = [] {};  // Brings what `run` wrote into the call's outputs.
};

// Another way to the same bits on the fast engine: "packed" weights, "banded" images, or a gradient "in_parts".
struct Form {
  std::string_view name;
  // `piece` is the rows in a band, or the images in a part.
  Prepared (*prepare)(const Call&, std::int64_t piece, const Options&);
};

// An attribute that the other arguments can leave without effect.
struct Idle {
  const AttributeInfo* attribute;
  bool (*holds)(const Call&);
  std::string_view when;  // Completes "it has no effect ...".
};

// A list of cases. Its name is that of a line of digests.txt, and by default the operation's.
struct Suite {
  void (*add)(Cases&);
  std::string_view name = {};
};

struct Operation {
  std::string_view name;  // The Python function's. The subcommand is this with dashes.
  std::string_view summary;
  std::string_view alias = {};    // Another name under which it was released.
  std::string_view notes = {};    // More for the help, in whole sentences.
  std::string_view example = {};  // The words after the subcommand. By default, the inputs and -o.
  std::variant<std::string_view, std::string (*)(const Call&)> title = {};  // Heads a report. By default, the name.

  std::vector<const InputInfo*> inputs = {};
  std::vector<const AttributeInfo*> attributes = {};
  std::vector<OutputRule> outputs = {};
  std::vector<Idle> idle = {};

  void (*fast)(const Call&, const Options&) = nullptr;
  void (*reference)(const Plain&) = nullptr;
  Mirror spec = {};
  std::vector<Form> forms = {};
  // For a parameter's gradient: the part of `images`, which are all that the inputs hold. It needs no output.
  PartialGradient (*partial)(const Call&, const ImageRange& images, const Options&) = nullptr;

  // The products that a plain loop forms, or else the elements that it moves, adds or compares. By default, the
  // elements of the largest tensor.
  std::int64_t (*steps)(const Call&) = nullptr;
  std::vector<Suite> cases = {};

  // Null if it has no such form.
  const Form* form(std::string_view form_name) const;
};

// Every operation, sorted by name.
std::span<const Operation> table();

// By name or alias, written with underscores or dashes. Null if there is none.
const Operation* find_operation(std::string_view name);

}  // namespace samebits::operations
