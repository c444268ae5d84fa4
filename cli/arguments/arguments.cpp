// Reads a command line by the grammar. This is the only file that includes CLI11, which is slow to compile.
#include "cli/arguments/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/arguments/grammar.hpp"
#include "cli/arguments/suggestion.hpp"
#include "cli/support/refusal.hpp"
#include "operations/text.hpp"

namespace samebits::cli {
namespace {

constexpr std::size_t kHelpColumn = 36;

constexpr const char* kClosingHelp = R"(
Example:
  samebits max-pool2d x.npy --kernel 3 --stride 2 --padding 1 --check -o y.npy

Tensors are NumPy .npy files; - is standard input or output. Lists may be typed as 3,3 or 3x3 or '(3, 3)'.
`samebits SUBCOMMAND --help` has more. Exit status: 0 done; 1 bits differ or an audit fails; 2 bad arguments or input.
)";

Arguments showing(std::string text) {
  Arguments arguments;
  arguments.help = std::move(text);
  return arguments;
}

std::string help_line(std::string names, const std::string& text) {
  names.resize(std::max(names.size() + 2, kHelpColumn - 2), ' ');
  return "  " + names + text + '\n';
}

std::string overview(const std::vector<Subcommand>& all) {
  std::string operations, tools;
  for (const Subcommand& each : all) {
    (each.operation != nullptr ? operations : tools) += help_line(joined(each.names, ", "), each.summary);
  }
  return std::string(kPurpose) + "\n\nUsage: samebits [OPTIONS] [SUBCOMMAND]\n\nOptions:\n" +
         help_line("-h,--help", "Print this help message and exit") +
         help_line("--version", "Print the version and exit") + "\nOperations:\n" + operations + "\nTools:\n" + tools +
         kClosingHelp;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known) {
  const std::string nearest = nearest_name(typed, known);
  return nearest.empty() ? "" : " (did you mean " + nearest + "?)";
}

const Subcommand& subcommand_named(const std::string& typed, const std::vector<Subcommand>& all) {
  std::vector<std::string> known;
  for (const Subcommand& each : all) {
    if (std::count(each.names.begin(), each.names.end(), with_dashes(typed)) > 0) return each;
    known.insert(known.end(), each.names.begin(), each.names.end());
  }
  known.insert(known.end(), {"--help", "--version"});
  throw Refusal(quote(typed) + " is not a subcommand" + did_you_mean(typed, known) + "; `samebits --help` lists them");
}

void declare(CLI::App& app, const Argument& argument, Arguments& arguments) {
  const auto store = [&argument, &arguments](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      try {
        argument.store(arguments, text);
      } catch (const operations::BadText& rule) {
        throw Refusal(argument.names.front() + " is " + quote(text) + "; " + rule.what());
      }
    }
    return true;
  };
  const std::string names = joined(argument.names, ",");
  CLI::Option* option = argument.takes_value()
                            ? app.add_option(names, store, argument.help)->type_name(argument.placeholder)
                            : app.add_flag_callback(
                                  names, [store] { store({""}); }, argument.help);
  option->required(argument.required)->group(argument.common ? "Common options" : "Options");
  if (argument.repeats) option->expected(1, -1)->allow_extra_args();
}

// The words that no argument took, in the order in which they were typed. Empty if there are none.
std::string complaint_about(std::vector<std::string> extras, const std::vector<Argument>& arguments) {
  if (const auto mark = std::find(extras.begin(), extras.end(), "--"); mark != extras.end()) extras.erase(mark);
  if (extras.empty()) return "";
  std::vector<std::string> flags{"--help"};
  for (const Argument& argument : arguments) {
    if (argument.is_flag()) flags.insert(flags.end(), argument.names.begin(), argument.names.end());
  }
  for (std::string& word : extras) {
    if (word.starts_with('-')) word += did_you_mean(word.substr(0, word.find('=')), flags);
  }
  return (extras.size() == 1 ? "The following argument was" : "The following arguments were") +
         (" not expected: " + joined(extras, " "));
}

Arguments parse_subcommand(const Subcommand& subcommand, const std::string& name, std::vector<std::string> words) {
  Arguments arguments;
  arguments.command = subcommand.command;
  if (subcommand.operation != nullptr) arguments.call.emplace(*subcommand.operation);

  const std::string program = "samebits " + name;
  CLI::App app(subcommand.summary + (subcommand.notes.empty() ? "" : ".\n\n" + subcommand.notes + '\n'), program);
  app.get_formatter()->column_width(kHelpColumn);
  app.allow_extras();
  const std::vector<Argument> grammar = subcommand.arguments();
  for (const Argument& argument : grammar) declare(app, argument, arguments);

  std::string complaint;
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    // Not a footer, which newer versions of CLI11 reflow as prose.
    return showing(app.help() + "Example:\n  " + program + (subcommand.example.empty() ? "" : " ") +
                   subcommand.example + '\n');
  } catch (const CLI::Error& error) {
    complaint = error.what();
  }
  // A mistyped flag comes first, since it is why the right one is missing.
  if (const std::string extras = complaint_about(app.remaining(), grammar); !extras.empty()) complaint = extras;
  if (!complaint.empty()) throw Refusal(complaint + "; see `" + program + " --help`");
  return arguments;
}

}  // namespace

Arguments parse_arguments(std::vector<std::string> words) {
  if (words.empty()) throw Refusal("no subcommand was given; `samebits --help` lists them");
  if (words.front() == "--version") return showing("samebits " + std::string(version()) + '\n');
  const std::vector<Subcommand> all = subcommands();
  if (words.front() == "help" || words.front() == "--help" || words.front() == "-h") {
    if (words.size() == 1 || words[1].starts_with('-')) return showing(overview(all));
    words = {words[1], "--help"};
  }
  return parse_subcommand(subcommand_named(words.front(), all), words.front(), {words.begin() + 1, words.end()});
}

}  // namespace samebits::cli
