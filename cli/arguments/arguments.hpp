#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/audit/audit.hpp"
#include "cli/reports/difference.hpp"
#include "operations/call.hpp"
#include "samebits/conv_check.hpp"

namespace samebits::cli {

inline constexpr std::int64_t kMaxRepeat = 1'000'000;

enum class Command {
  help,
  operation,
  run,
  operations,
  digest,
  diff,
  shape,
  verify,
  vectors,
  audit,
  info,
  completion,
  manual
};
enum class Shell { bash, zsh, fish };

struct ModelRequest {
  std::string path;
  std::vector<std::string> feeds;  // Each is NAME=FILE.
  std::optional<std::string> directory, trace, expect;
  bool fused = false;
  bool profile = false;
};

// A command line, read but not yet held to the rules of its operation.
struct Arguments {
  Command command = Command::help;
  std::string help;  // The text that was asked for.

  // An operation with its attributes. The keys of the three maps are positions in its lists, and the values are paths.
  std::optional<operations::Call> call;
  std::map<std::size_t, std::string> inputs, outputs, expected;

  std::vector<std::string> paths;  // Of `diff`, `digest` and `vectors`.
  std::optional<Tolerance> tolerance;
  ConvDimensions dimensions;
  ModelRequest model;
  AuditRequest audit;
  bool small = false;
  Shell shell = Shell::bash;

  Options options;
  operations::Engine engine = operations::Engine::fast;
  bool check = false;
  bool plan = false;
  std::int64_t repeat = 1;
  bool cast = false;
  bool json = false;
};

// Reads the words after the program's name. Throws Refusal.
Arguments parse_arguments(std::vector<std::string> words);

}  // namespace samebits::cli
