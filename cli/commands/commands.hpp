// The subcommands. Each `run_` returns its exit status, and throws for bad arguments or input.
#pragma once

#include <iosfwd>
#include <span>

#include "cli/arguments/arguments.hpp"
#include "cli/files/files.hpp"
#include "cli/fixed_cases/suites.hpp"
#include "graph/files/sha256.hpp"

namespace samebits::cli {

using graph::Sha256;

// Reads the inputs of any operation of the table, then runs, checks, writes and reports.
int run_operation(const Arguments& arguments, std::ostream& out);

int run_model(const Arguments& arguments, std::ostream& out);
int run_operations(const Arguments& arguments, std::ostream& out);
int run_digest(const Arguments& arguments, std::ostream& out);
int run_diff(const Arguments& arguments, std::ostream& out);
int run_shape(const Arguments& arguments, std::ostream& out);
int run_verify(std::span<const PinnedSuite> suites, const Arguments& arguments, std::ostream& out);
int run_vectors(const Arguments& arguments, std::ostream& out);
int run_info(const Arguments& arguments, std::ostream& out);

std::string completion_script(Shell shell);
// In the format of man(7).
std::string manual_page();

inline operations::AnyConstView read_tensor(Files& files, const std::string& path, operations::ElementType type,
                                            bool cast) {
  return operations::with_element(
      type, [&]<class Element>(Element) { return operations::AnyConstView(files.read<Element>(path, cast)); });
}

}  // namespace samebits::cli
