// `samebits vectors`: conformance cases as files. They are written beside DIR, which then appears whole or not at all.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "cli/commands/commands.hpp"
#include "cli/files/process.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

namespace fs = std::filesystem;
using namespace operations;

// A directory that is removed again unless it has been renamed.
class Draft {
 public:
  Draft(const fs::path& target, std::string name)
      : name_(std::move(name)), path_(target.parent_path() / (".samebits-vectors-" + std::to_string(getpid()))) {
    std::error_code error;
    if (!fs::create_directory(path_, error)) refuse_with_errno("write", name_);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  void write(const std::string& file, const ArrayBytes& bytes) const {
    std::error_code error;
    fs::create_directories((path_ / file).parent_path(), error);
    std::ofstream stream(path_ / file, std::ios::binary);
    if (!(stream << bytes.header << bytes.elements).flush()) refuse_with_errno("write", name_);
  }
  // Returns the file's path within the directory.
  std::string save(const std::string& folder, std::string_view name, const AnyConstView& view) const {
    std::string file = folder + "/" + std::string(name) + ".npy";
    write(file, view.visit([](const auto& typed) { return array_bytes(typed); }));
    return file;
  }
  void rename_to(const fs::path& target) const {
    if (std::rename(path_.c_str(), target.c_str()) != 0) refuse_with_errno("write", name_);
  }
  void take_back(const fs::path& target) const { std::rename(target.c_str(), path_.c_str()); }

 private:
  std::string name_;
  fs::path path_;
};

VectorCase write_case(const Case& each, const std::string& name, const Draft& draft) {
  const Operation& operation = each.call.operation();
  VectorCase written{name, each.call};
  Call whole = each.call;
  const std::vector<AnyTensor> results = whole.allocate_outputs();
  whole.run(authority_for(whole));
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    const std::string input(operation.inputs[index]->name);
    if (whole.inputs[index]) written.inputs[input] = draft.save(name, input, whole.inputs[index]);
  }
  auto result = results.begin();
  for (std::size_t index = 0; index < operation.outputs.size(); ++index) {
    const std::string output(operation.outputs[index].info->name);
    if (whole.produces(index)) written.outputs[output] = draft.save(name, "expected_" + output, (result++)->view());
  }
  return written;
}

}  // namespace

int run_vectors(const Arguments& arguments, std::ostream& out) {
  const std::string& given = arguments.paths.at(0);
  const std::string name = "'" + given + "'";
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(given, error), error);
  if (!target.has_filename()) target = target.parent_path();
  const bool existed = fs::exists(target, error);
  if (given.empty() || (existed && (!fs::is_directory(target, error) || !fs::is_empty(target, error)))) {
    throw Refusal("DIR is " + name + "; it must name a new or an empty directory");
  }

  const HeldSignals held;
  const Draft draft(target, name);
  std::vector<VectorCase> cases;
  std::map<std::string_view, int> counts;
  for_each_vector([&](const Case& each) {
    const std::string_view operation = each.call.operation().name;
    cases.push_back(write_case(each, std::string(operation) + "/" + std::to_string(++counts[operation]), draft));
  });
  const std::string index = to_json(cases);
  draft.write("index.json", {index, ""});
  draft.rename_to(target);
  std::signal(SIGPIPE, SIG_IGN);
  const std::string line = "wrote " + std::to_string(cases.size()) + " cases of " + std::to_string(counts.size()) +
                           " operations, and index.json, to " + printable(name) + "\n";
  if (!(out << (arguments.json ? index : line)).flush()) {
    draft.take_back(target);
    if (existed) fs::create_directory(target, error);
    throw FileError("cannot write standard output");
  }
  return kDone;
}

}  // namespace samebits::cli
