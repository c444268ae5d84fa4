// The manual page, samebits(1).
#include "cli/arguments/grammar.hpp"
#include "cli/commands/commands.hpp"

namespace samebits::cli {
namespace {

constexpr std::string_view kOpening = R"(.SH SYNOPSIS
.B samebits
.I SUBCOMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
An operation reads tensors from NumPy .npy files, and reports its result's shape and SHA\-256.
The result depends on the input values and on the operation's own options, and on nothing else.
A file named \- is standard input or output.
A list may be typed as 3,3 or 3x3 or \(aq(3, 3)\(aq.
)";

constexpr std::string_view kClosing = R"(.SH ENVIRONMENT
.TP
.B SAMEBITS_THREADS
The default of \fB\-\-threads\fR.
.TP
.B SAMEBITS_ISA
The default of \fB\-\-isa\fR.
.SH EXIT STATUS
.TP
.B 0
The work is done.
.TP
.B 1
Bits differ, or an audit failed.
.TP
.B 2
An argument or a file was refused, and no file was changed.
.TP
.B 3
The run failed, and an output that it had replaced could not be put back.
)";

// Text that roff prints as it is.
std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '.' && (escaped.empty() || escaped.back() == '\n')) escaped += "\\&";
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : letter == '\'' ? "\\(aq" : std::string(1, letter);
  }
  return escaped;
}

std::string entry(const Argument& argument) {
  std::string text = ".TP\n\\fB" + roff(joined(argument.names, ", ")) + "\\fR";
  if (argument.is_flag() && argument.takes_value()) text += " \\fI" + roff(argument.placeholder) + "\\fR";
  return text + '\n' + roff(argument.help) + ".\n";
}

std::string section(const Subcommand& subcommand) {
  const std::string program = "samebits " + subcommand.names.front();
  std::string synopsis = program, entries;
  bool has_options = false;
  for (const Argument& argument : subcommand.arguments()) {
    if (!argument.common) entries += entry(argument);
    const std::string& name = argument.names.front();
    if (!argument.is_flag()) {
      synopsis += argument.required ? ' ' + name + (argument.repeats ? "..." : "") : " [" + name + ']';
    } else if (argument.required) {
      synopsis += ' ' + name + ' ' + argument.placeholder;
    } else {
      has_options = true;
    }
  }
  return ".SS \"" + roff(joined(subcommand.names, ", ")) + "\"\n\\fB" + roff(synopsis) + "\\fR" +
         (has_options ? " [OPTION...]" : "") + "\n.PP\n" + roff(subcommand.summary) + ".\n" +
         (subcommand.notes.empty() ? "" : roff(subcommand.notes) + '\n') + entries +
         ".PP\nExample: " + roff(program + (subcommand.example.empty() ? "" : " ") + subcommand.example) + '\n';
}

}  // namespace

std::string manual_page() {
  const std::vector<Subcommand> all = subcommands();
  std::string common, operations, tools;
  for (const Argument& argument : all.front().arguments()) {
    if (argument.common) common += entry(argument);
  }
  for (const Subcommand& subcommand : all)
    (subcommand.operation != nullptr ? operations : tools) += section(subcommand);
  return ".TH SAMEBITS 1 \"\" \"samebits " + std::string(version()) + "\"\n.nh\n.ad l\n.SH NAME\nsamebits \\- " +
         roff(kPurpose) + '\n' + std::string(kOpening) + ".SH OPTIONS OF EVERY OPERATION\n" + common +
         ".SH OPERATIONS\n" + operations + ".SH TOOLS\n" + tools + std::string(kClosing);
}

}  // namespace samebits::cli
