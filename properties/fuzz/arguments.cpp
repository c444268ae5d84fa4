// Any words, one a line, are a refusal or arguments that the subcommands can rely on. An input that starts
// with = goes straight to the parser of lists, which is far quicker.
#include "cli/arguments/arguments.hpp"

#include <sstream>

#include "cli/support/refusal.hpp"
#include "operations/text.hpp"
#include "properties/fuzz/target.hpp"

namespace samebits::properties {
namespace {

using enum cli::Command;

bool has_what_is_required(const cli::Arguments& arguments) {
  if (arguments.command == diff) return arguments.paths.size() == 2;
  if (arguments.command == digest) return !arguments.paths.empty();
  if (arguments.command != operation) return arguments.paths.empty() && !arguments.call;
  const operations::Operation& row = arguments.call->operation();
  for (std::size_t slot = 0; slot < row.inputs.size(); ++slot) {
    if (!row.inputs[slot]->optional && !arguments.inputs.contains(slot)) return false;
  }
  return std::ranges::all_of(row.attributes,
                             [&](auto* each) { return !each->required() || arguments.call->has(*each); });
}

void check(const std::vector<std::string>& words) try {
  const cli::Arguments arguments = cli::parse_arguments(words);
  claim((arguments.command == help) != arguments.help.empty(), "there is either a subcommand or a text to show");
  claim(has_what_is_required(arguments), "a subcommand has its required arguments");
  claim(0 <= arguments.options.threads && arguments.options.threads <= kMaxThreads, "--threads is in range");
  claim(1 <= arguments.repeat && arguments.repeat <= cli::kMaxRepeat, "--repeat is in range");
} catch (const cli::Refusal& refusal) {
  const std::string line = cli::printable(refusal.what());
  claim(!line.empty() && line.find('\n') == std::string::npos, "a refusal is one line");
}

void check_list(std::string_view text) try {
  const Dims list = operations::parse_list(text);
  claim(operations::parse_list(to_string(list)) == list, "a printed list reads back");
} catch (const operations::BadText& refusal) {
  claim(cli::printable(refusal.what()) == refusal.what(), "a refusal is printable");
}

}  // namespace
}  // namespace samebits::properties

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  if (text.starts_with('=')) {
    samebits::properties::check_list(text.substr(1));
    return 0;
  }
  std::istringstream lines(text);
  std::vector<std::string> words;
  for (std::string line; std::getline(lines, line);) words.emplace_back(line.c_str());  // A word holds no zero byte.
  samebits::properties::check(words);
  return 0;
}
