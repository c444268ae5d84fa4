// Any words, one a line, are a refusal or arguments that the subcommands can rely on. Building the grammar
// takes milliseconds, so an input that starts with = goes straight to the parser of lists.
#include "cli/arguments/arguments.hpp"

#include <sstream>

#include "cli/arguments/values.hpp"
#include "cli/support/refusal.hpp"
#include "properties/fuzz/target.hpp"

namespace samebits::properties {
namespace {

using enum cli::Command;

bool has_its_inputs(const cli::Arguments& arguments) {
  const std::size_t count = arguments.inputs.size();
  const cli::Command command = arguments.command;
  if (command == conv) return count == 2 || count == 3;
  if (command == weight_grad || command == input_grad || command == diff) return count == 2;
  if (command == permute || command == sum || command == max_pool || command == avg_pool || command == bias_grad) {
    return count == 1;
  }
  return count == 0;
}

void check(const std::vector<std::string>& words) try {
  const cli::Arguments arguments = cli::parse_arguments(words);
  claim((arguments.command == help) != arguments.help.empty(), "there is either a subcommand or a text to show");
  claim(has_its_inputs(arguments), "a subcommand has its inputs");
  claim(0 <= arguments.options.threads && arguments.options.threads <= kMaxThreads, "--threads is in range");
  claim(1 <= arguments.repeat && arguments.repeat <= cli::kMaxRepeat, "--repeat is in range");
} catch (const cli::Refusal& refusal) {
  const std::string line = cli::printable(refusal.what());
  claim(!line.empty() && line.find('\n') == std::string::npos, "a refusal is one line");
}

void check_list(std::string_view text) try {
  const Dims list = cli::parse_list({"--axes", text});
  claim(cli::parse_list({"--axes", to_string(list)}) == list, "a printed list reads back");
} catch (const cli::Refusal& refusal) {
  claim(std::string_view(refusal.what()).starts_with("--axes is " + cli::quote(text)), "a refusal quotes the list");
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
