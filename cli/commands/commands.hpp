// The subcommands. Each returns its exit status, and throws for bad arguments or input.
#pragma once

#include <iosfwd>
#include <span>

#include "cli/arguments/arguments.hpp"
#include "cli/engines/computation.hpp"
#include "cli/files/files.hpp"
#include "cli/fixed_cases/cases.hpp"

namespace samebits::cli {

// Reads the input files of a tensor operation, and hands it to `run_computation`.
int run_operation(const Arguments& arguments, std::ostream& out);
// Runs, checks, writes and reports. If an output file is standard output, the report goes to standard error.
int run_computation(const Computation& computation, const Arguments& arguments, Files& files, std::ostream& out);

int run_shape(const Arguments& arguments, std::ostream& out);
int run_diff(const Arguments& arguments, std::ostream& out);
int run_info(const Arguments& arguments, std::ostream& out);

// `recorded` has the form of cli/fixed_cases/digests.txt.
int run_verify(std::span<const Operation> operations, std::string_view recorded, const Arguments& arguments,
               std::ostream& out);

}  // namespace samebits::cli
