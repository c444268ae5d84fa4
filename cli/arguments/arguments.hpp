#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/audit/audit.hpp"
#include "samebits/conv_check.hpp"
#include "samebits/group.hpp"
#include "samebits/options.hpp"
#include "samebits/shape.hpp"
#include "samebits/window.hpp"

namespace samebits::cli {

inline constexpr std::int64_t kMaxRepeat = 1'000'000;

enum class Command {
  help,
  permute,
  sum,
  max_pool,
  avg_pool,
  bias_grad,
  conv,
  weight_grad,
  input_grad,
  shape,
  diff,
  verify,
  audit,
  info,
};

// A command line, read but not yet held to the rules of its operation.
struct Arguments {
  Command command = Command::help;
  std::string help;  // The text that was asked for.

  std::vector<std::string> inputs;  // In the order of the synopsis; a convolution's bias is last.
  std::optional<std::string> output;
  std::optional<std::string> indices;

  std::optional<Axes> axes;
  bool keepdims = false;
  bool grouped = false;
  std::int64_t group = kDefaultGroup;
  PoolWindow window;  // Of a convolution too.
  bool ignore_nan = false;
  bool exclude_padding = false;
  std::int64_t groups = 1;
  Size2 input_size = 1;
  ConvDimensions dimensions;
  AuditRequest audit;
  bool small = false;

  Options options;
  bool use_reference = false;
  bool check = false;
  std::int64_t repeat = 1;
  bool cast = false;
  bool json = false;
};

// Reads the words after the program's name. Throws Refusal.
Arguments parse_arguments(std::vector<std::string> words);

}  // namespace samebits::cli
