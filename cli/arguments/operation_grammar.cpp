// The subcommand that a row of the table gives.
#include <algorithm>
#include <cctype>

#include "cli/arguments/grammar.hpp"
#include "operations/text.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

std::string lowered(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
  return text;
}

// A help text as the rest of a sentence.
std::string continued(std::string_view help) { return lowered(std::string(1, help.front())).append(help.substr(1)); }

std::string symbol_of(const InputInfo& input) {
  std::string symbol(input.symbol.empty() ? input.name : input.symbol);
  for (char& letter : symbol) letter = static_cast<char>(std::toupper(letter));
  return symbol;
}

// A required input goes by its position, and an optional one by a flag.
Argument argument_for(const InputInfo& input, std::size_t slot) {
  return {.names = {input.optional ? "--" + with_dashes(input.name) : symbol_of(input)},
          .placeholder = "FILE",
          .help = std::string(input.help),
          .store = [slot](Arguments& a, std::string_view path) { a.inputs[slot] = path; },
          .required = !input.optional};
}

bool is_on_by_default(const AttributeInfo& attribute) {
  return attribute.type == AttributeType::flag && std::get<bool>(attribute.fallback);
}

Argument argument_for(const AttributeInfo& attribute, std::size_t slot) {
  Argument argument{
      .names = flags_of(attribute),
      .placeholder = "",
      .help = std::string(attribute.help),
      .store = [&attribute, slot](Arguments& a,
                                  std::string_view text) { a.call->attributes[slot] = parse_value(attribute, text); },
      .words = {attribute.words.begin(), attribute.words.end()},
      .required = attribute.required()};
  if (attribute.type == AttributeType::flag) {
    const bool value = !is_on_by_default(attribute);
    argument.store = [slot, value](Arguments& a, std::string_view) { a.call->attributes[slot] = value; };
    if (!value) argument.help = "Do not " + continued(attribute.help);
    return argument;
  }
  // By AttributeType.
  constexpr const char* kPlaceholders[] = {"", "", "N", "N", "NUMBER", "LIST", "SIZE", "PADDING", "FACTORS"};
  argument.placeholder = attribute.type == AttributeType::choice ? joined(argument.words, "|")
                                                                 : kPlaceholders[static_cast<int>(attribute.type)];
  if (!argument.required) argument.help += " (default: " + default_text(attribute) + ")";
  return argument;
}

// Naming a file for an optional output asks for that output.
Argument output_file(std::vector<std::string> names, std::string help, std::size_t slot,
                     std::map<std::size_t, std::string> Arguments::*paths) {
  return {std::move(names), "FILE", std::move(help), [slot, paths](Arguments& a, std::string_view path) {
            (a.*paths)[slot] = path;
            a.call->requested.set(slot);
          }};
}

std::vector<Argument> common_flags() {
  std::vector<Argument> flags{
      output_file({"-o", "--output"}, "Write the result as a .npy file", 0, &Arguments::outputs),
      output_file({"--expect"}, "End with status 1 unless the result has this file's bits", 0, &Arguments::expected),
      threads_flag(),
      isa_flag(),
      engine_flag(),
      check_flag(),
      toggle("--plan", "Report how the fast engine divided the work", &Arguments::plan),
      repeat_flag(),
      cast_flag(),
      json_flag()};
  for (Argument& flag : flags) flag.common = true;
  return flags;
}

std::vector<Argument> arguments_of(const Operation& operation) {
  std::vector<Argument> all;
  for (std::size_t slot = 0; slot < operation.inputs.size(); ++slot) {
    all.push_back(argument_for(*operation.inputs[slot], slot));
  }
  for (std::size_t slot = 0; slot < operation.attributes.size(); ++slot) {
    all.push_back(argument_for(*operation.attributes[slot], slot));
  }
  for (std::size_t slot = 1; slot < operation.outputs.size(); ++slot) {
    const OutputInfo& output = *operation.outputs[slot].info;
    const std::string flag = output_flag(operation, slot);
    all.push_back(output_file({flag}, "Write " + continued(output.help), slot, &Arguments::outputs));
    all.push_back(output_file({"--expect-" + with_dashes(output.name)}, "As --expect, for the output of " + flag, slot,
                              &Arguments::expected));
  }
  for (Argument& flag : common_flags()) all.push_back(std::move(flag));
  return all;
}

std::string default_example(const Operation& operation) {
  std::string example;
  for (const InputInfo* input : operation.inputs) {
    if (!input->optional) example += lowered(symbol_of(*input)) + ".npy ";
  }
  return example + "-o y.npy";
}

}  // namespace

std::string with_dashes(std::string_view name) {
  std::string text(name);
  std::replace(text.begin(), text.end(), '_', '-');
  return text;
}

std::vector<std::string> flags_of(const AttributeInfo& attribute) {
  std::vector<std::string> flags;
  if (!attribute.flag.empty()) flags.push_back("--" + std::string(attribute.flag));
  flags.push_back((is_on_by_default(attribute) ? "--no-" : "--") + with_dashes(attribute.name));
  return flags;
}

std::string output_flag(const Operation& operation, std::size_t output) {
  return output == 0 ? "-o" : "--" + with_dashes(operation.outputs[output].info->name);
}

Subcommand subcommand_for(const Operation& operation) {
  Subcommand subcommand{Command::operation,
                        {with_dashes(operation.name)},
                        std::string(operation.summary),
                        operation.example.empty() ? default_example(operation) : std::string(operation.example),
                        [&operation] { return arguments_of(operation); },
                        std::string(operation.notes),
                        &operation};
  if (!operation.alias.empty()) subcommand.names.push_back(with_dashes(operation.alias));
  if (operation.outputs.size() > 1) {
    subcommand.notes +=
        (subcommand.notes.empty() ? "" : "\n") + ("The result is " + continued(operation.outputs[0].info->help) + ".");
  }
  return subcommand;
}

}  // namespace samebits::cli
