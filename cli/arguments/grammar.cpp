// The subcommands that are not operations, and the flags that both kinds share.
#include "cli/arguments/grammar.hpp"

#include <algorithm>
#include <cmath>

#include "operations/text.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

constexpr std::int64_t kMaxDimension = 0xffffffff;
constexpr std::string_view kShells[] = {"bash", "zsh", "fish"};
constexpr std::string_view kIsas[] = {"auto", "avx512", "avx2", "portable"};

Argument required(Argument argument) {
  argument.required = true;
  return argument;
}

Argument tensor_file(std::string name, std::string help) {
  const auto store = [](Arguments& a, std::string_view path) { a.paths.emplace_back(path); };
  return required({{std::move(name)}, "FILE", std::move(help), store});
}

std::vector<Argument> digest_arguments() {
  Argument files = tensor_file("FILE", "A tensor");
  files.repeats = true;
  return {files, cast_flag(), json_flag()};
}

Argument tolerance_flag(std::string name, std::string help, double Tolerance::*part) {
  return {{std::move(name)}, "X", std::move(help), [part](Arguments& a, std::string_view text) {
            const double number = parse_real(text);
            if (!std::isfinite(number) || number < 0) throw BadText("it takes a finite number that is not negative");
            if (!a.tolerance) a.tolerance.emplace();
            (*a.tolerance).*part = number;
          }};
}

std::vector<Argument> diff_arguments() {
  return {tensor_file("A", "A tensor"),
          tensor_file("B", "Another, to which errors are relative"),
          tolerance_flag("--atol", "Pass if each |a - b| <= atol + rtol * |b| (default: compare bits)",
                         &Tolerance::absolute),
          tolerance_flag("--rtol", "The relative part of that tolerance", &Tolerance::relative),
          toggle("--cast", "Accept two number types: as float32 if one file holds that, and otherwise as float64",
                 &Arguments::cast),
          json_flag()};
}

std::vector<Argument> vectors_arguments() {
  const auto store = [](Arguments& a, std::string_view path) { a.paths.emplace_back(path); };
  return {required({{"DIR"}, "DIR", "A new or empty directory", store}), json_flag()};
}

bool is_dimension(std::int64_t extent) { return 0 <= extent && extent <= kMaxDimension; }

// The documents' checks know only square windows, so a list must repeat one number.
Argument side_flag(std::string name, std::string placeholder, std::string help, std::uint64_t ConvDimensions::*target) {
  return {{std::move(name)}, std::move(placeholder), std::move(help), [target](Arguments& a, std::string_view text) {
            const Size2 size = parse_size(text);
            if (size.height != size.width || !is_dimension(size.height)) {
              throw BadText("it takes one number from 0 to 2^32 - 1, which holds for both axes");
            }
            a.dimensions.*target = size.height;
          }};
}

void store_image(Arguments& a, std::string_view text) {
  const Dims list = parse_list(text);
  if (list.size() != 3 || !std::all_of(list.begin(), list.end(), is_dimension)) {
    throw BadText("it takes C,H,W, each from 0 to 2^32 - 1");
  }
  a.dimensions.input_channels = list[0];
  a.dimensions.height = list[1];
  a.dimensions.width = list[2];
}

std::vector<Argument> shape_arguments() {
  const auto store_outputs = [](Arguments& a, std::string_view text) {
    a.dimensions.output_channels = parse_number(text, 0, kMaxDimension);
  };
  return {required({{"--input"}, "C,H,W", "One image's channels, height and width", store_image}),
          required({{"--outputs"}, "O", "The output channels", store_outputs}),
          required(side_flag("--kernel", "K", "The side of the kernel", &ConvDimensions::kernel)),
          side_flag("--stride", "S", "The step between windows (default: 1)", &ConvDimensions::stride),
          side_flag("--padding", "P", "The cells added on each side (default: 0)", &ConvDimensions::padding),
          engine_flag(),
          check_flag(),
          json_flag()};
}

std::vector<Argument> verify_arguments() {
  return {toggle("--small", "Only the fixed cases, against their recorded digests: for slow or emulated CPUs",
                 &Arguments::small),
          threads_flag("Only this thread count (default: 1, 2, 3 and 7)"),
          isa_flag("Only avx512, avx2 or portable (default: all that can run)"), json_flag()};
}

std::vector<Argument> audit_arguments() {
  const auto store_name = [](Arguments& a, std::string_view name) { a.audit.name = name; };
  const auto store_directory = [](Arguments& a, std::string_view path) { a.audit.spec_dir = path; };
  return {{{"NAME"}, "", "Show only this definition or document, with its source text", store_name},
          {{"--spec"}, "DIR", "Also compare the reference with the Bend documents in DIR", store_directory},
          json_flag()};
}

std::vector<Argument> completion_arguments() {
  const auto store = [](Arguments& a, std::string_view shell) {
    a.shell = static_cast<Shell>(parse_choice(shell, kShells));
  };
  return {required({{"SHELL"}, "", "bash, zsh or fish", store, {std::begin(kShells), std::end(kShells)}})};
}

std::vector<Subcommand> tools() {
  using enum Command;
  const auto only = [](const std::vector<Argument>& arguments) { return [arguments] { return arguments; }; };
  return {
      model_subcommand(),
      {Command::operations,
       {"operations"},
       "List the operations; --json adds their parameters",
       "--json",
       only({json_flag()})},
      {digest, {"digest"}, "The SHA-256 of each file's elements", "x.npy w.npy", digest_arguments},
      {diff, {"diff"}, "Whether two files hold the same bits, and where they differ", "x.npy x.npy", diff_arguments},
      {shape,
       {"shape"},
       "A convolution's output size, and which checks it passes",
       "--input 3,224,224 --outputs 64 --kernel 7 --stride 2 --padding 3",
       shape_arguments},
      {verify, {"verify"}, "Check every operation, kernel and thread count", "--small", verify_arguments},
      {vectors, {"vectors"}, "Write inputs and right results, for testing other code", "cases", vectors_arguments},
      {audit,
       {"audit"},
       "Trace each definition of the specification to code and tests",
       "permute_build.source",
       audit_arguments},
      {info,
       {"info"},
       "The version, CPU, threads and kernels",
       "--json",
       only({threads_flag(), isa_flag(), json_flag()})},
      {completion, {"completion"}, "Print a shell's completion script", "bash", completion_arguments},
      {manual, {"manual"}, "Print the manual page, for man -l -", "", only({})},
  };
}

}  // namespace

std::vector<Subcommand> subcommands() {
  std::vector<Subcommand> all;
  for (const Operation& operation : table()) all.push_back(subcommand_for(operation));
  for (Subcommand& tool : tools()) all.push_back(std::move(tool));
  return all;
}

Argument toggle(std::string name, std::string help, bool Arguments::*target) {
  return {{std::move(name)}, "", std::move(help), [target](Arguments& a, std::string_view) { a.*target = true; }};
}

Argument threads_flag(std::string help) {
  return {{"--threads"}, "N", std::move(help), [](Arguments& a, std::string_view text) {
            a.options.threads = static_cast<int>(parse_number(text, 1, kMaxThreads));
          }};
}

Argument isa_flag(std::string help) {
  const auto store = [](Arguments& a, std::string_view text) {
    a.options.isa = parse_isa(kIsas[parse_choice(text, kIsas)]);
    if (!is_supported(a.options.isa)) throw BadText("this CPU does not have it");
  };
  return {{"--isa"}, "ISA", std::move(help), store, {std::begin(kIsas), std::end(kIsas)}};
}

Argument engine_flag() {
  return {{"--engine"},
          "ENGINE",
          "fast, reference (plain loops) or spec (the specification's mirror) (default: fast)",
          [](Arguments& a, std::string_view text) { a.engine = static_cast<Engine>(parse_choice(text, kEngineNames)); },
          {std::begin(kEngineNames), std::end(kEngineNames)}};
}

Argument check_flag() {
  return toggle("--check", "Compare the fast engine's bits with the reference's, or with those of --engine",
                &Arguments::check);
}

Argument repeat_flag() {
  return {{"--repeat"}, "N", "Run N times and report the median time", [](Arguments& a, std::string_view text) {
            a.repeat = parse_number(text, 1, kMaxRepeat);
          }};
}

Argument cast_flag() {
  return toggle("--cast", "Accept other number types, rounding them to float32", &Arguments::cast);
}

Argument json_flag() { return toggle("--json", "Report as JSON", &Arguments::json); }

}  // namespace samebits::cli
