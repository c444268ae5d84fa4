#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "cli/audit/map.hpp"

namespace samebits::cli {

struct AuditRequest {
  std::optional<std::string> spec_dir;  // a directory of Bend documents to compare the mirror with
  std::optional<std::string> name;      // a definition, as "source" or "permute_build.source", or a document
  bool json = false;
};

// Returns the exit status: 0 if all is well, 1 if the audit fails, 2 for a bad request (one line on `err`).
int run_audit(const AuditRequest& request, std::ostream& out, std::ostream& err,
              const std::vector<audit::Excerpt>& sources = audit::embedded_sources());

}  // namespace samebits::cli
