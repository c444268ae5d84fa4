#pragma once

#include <iosfwd>
#include <optional>
#include <string>

namespace samebits::cli {

struct AuditRequest {
  std::optional<std::string> spec_dir;  // a directory of Bend documents to compare the mirror with
  std::optional<std::string> name;      // one definition, as "source" or "permute_build.source"
  bool json = false;
};

// Returns the exit status: 0 if all is well, 1 if the audit fails, 2 for a bad request (one line on `err`).
int run_audit(const AuditRequest& request, std::ostream& out, std::ostream& err);

}  // namespace samebits::cli
