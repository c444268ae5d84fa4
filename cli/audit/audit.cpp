#include "cli/audit/audit.hpp"

#include <filesystem>
#include <fstream>
#include <ostream>
#include <stdexcept>

#include "cli/audit/map.hpp"
#include "cli/audit/report.hpp"

namespace samebits::cli {
namespace {

namespace fs = std::filesystem;
using audit::Document;
using audit::Map;

// The largest real document has under 10 KB.
constexpr std::uintmax_t kLargestDocumentBytes = 256 * 1024;

std::string read_document(const fs::path& path) {
  if (!fs::is_regular_file(path)) throw std::runtime_error(path.string() + " is not a regular file");
  const std::uintmax_t bytes = fs::file_size(path);
  if (bytes > kLargestDocumentBytes) {
    throw std::runtime_error(path.string() + " has " + std::to_string(bytes) +
                             " bytes, but a document may have at most " + std::to_string(kLargestDocumentBytes));
  }
  std::string text(bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(text.data(), std::ssize(text))) throw std::runtime_error("cannot read " + path.string());
  return text;
}

void compare_with_documents(const std::string& directory, Map& map) {
  if (!fs::is_directory(directory)) throw std::runtime_error("--spec is '" + directory + "', which is not a directory");
  for (Document& document : map.documents) {
    const fs::path path = fs::path(directory) / (document.name + ".bend");
    if (!fs::exists(path)) {
      map.problems.push_back({document.name, "has a mirror, but there is no " + path.string()});
      continue;
    }
    for (const audit::Problem& problem : find_drift(document, read_document(path))) map.problems.push_back(problem);
  }
}

// Leaves the definition or the document that `name` means, with the problems that concern it.
void keep_only(const std::string& name, Map& map) {
  audit::Names subjects;
  std::string prefix;
  for (Document& document : map.documents) {
    if (document.name == name || document.name + ".bend" == name) {
      prefix = document.name + '.';
    } else {
      std::erase_if(document.entries, [&](const audit::Entry& entry) {
        return entry.mirror.name != name && document.name + '.' + entry.mirror.name != name;
      });
    }
    for (const audit::Entry& entry : document.entries) {
      subjects.insert({document.name, document.name + '.' + entry.mirror.name});
    }
  }
  if (subjects.empty()) {
    throw std::runtime_error("NAME is '" + name +
                             "', which is no document and which no document defines; `samebits audit` lists them all");
  }
  std::erase_if(map.problems, [&](const audit::Problem& problem) {
    return !subjects.contains(problem.subject) && (prefix.empty() || !problem.subject.starts_with(prefix));
  });
}

}  // namespace

int run_audit(const AuditRequest& request, std::ostream& out, std::ostream& err,
              const std::vector<audit::Excerpt>& sources) {
  Map map = audit::build_map(sources);
  try {
    if (request.spec_dir) compare_with_documents(*request.spec_dir, map);
    if (request.name) keep_only(*request.name, map);
  } catch (const std::runtime_error& error) {
    err << "samebits: " << error.what() << '\n';
    return 2;
  }
  out << (request.json ? audit::json_report : audit::text_report)(map, request.spec_dir, request.name.has_value());
  return map.problems.empty() ? 0 : 1;
}

}  // namespace samebits::cli
