// The grammar of the command line, as data. The parser, the help, the completion scripts and the manual page are all
// made from it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/arguments/arguments.hpp"
#include "graph/support/text.hpp"

namespace samebits::cli {

// A flag, or a word that is known by its position.
struct Argument {
  std::vector<std::string> names;  // Such as {"-o", "--output"} or {"X"}.
  std::string placeholder;         // Stands for the value in the help. A flag without one takes no value.
  std::string help;
  std::function<void(Arguments&, std::string_view text)> store;  // May throw operations::BadText.
  std::vector<std::string> words = {};                           // The values that completion offers.
  bool required = false;
  bool repeats = false;
  bool common = false;  // Every operation has it.

  bool is_flag() const { return names.front().starts_with('-'); }
  bool takes_value() const { return !is_flag() || !placeholder.empty(); }
  bool takes_path() const { return placeholder == "FILE" || placeholder == "DIR"; }
};

struct Subcommand {
  Command command;
  std::vector<std::string> names;  // Its own, and then any alias.
  std::string summary;
  std::string example;  // The words after the name.
  std::function<std::vector<Argument>()> arguments;
  std::string notes = {};
  const operations::Operation* operation = nullptr;
};

inline constexpr std::string_view kPurpose =
    "float32 tensor operations with the same bits on every thread count, instruction set and batch size";

// The table's operations, and then the tools.
std::vector<Subcommand> subcommands();
Subcommand subcommand_for(const operations::Operation& operation);
Subcommand model_subcommand();

// A name of the table as the command writes it.
std::string with_dashes(std::string_view name);
std::vector<std::string> flags_of(const operations::AttributeInfo& attribute);
// The flag that names the file of one output.
std::string output_flag(const operations::Operation& operation, std::size_t output);

using graph::joined;

// Flags that operations and tools share.
Argument toggle(std::string name, std::string help, bool Arguments::*target);
Argument threads_flag(std::string help = "The most threads to use (default: SAMEBITS_THREADS, or all cores)");
Argument isa_flag(std::string help = "auto, avx512, avx2 or portable (default: SAMEBITS_ISA, or the fastest)");
Argument engine_flag();
Argument check_flag();
Argument repeat_flag();
Argument cast_flag();
Argument json_flag();

}  // namespace samebits::cli
