// The subcommands that answer a question and write no tensor.
#include <ostream>

#include "cli/commands/commands.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/refusal.hpp"
#include "cli/support/sha256.hpp"
#include "reference/mirrored/conv_shape.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

AnyConstView read_as_stored(Files& files, const std::string& path, bool cast) {
  return std::visit([](const auto& view) { return AnyConstView(view); }, files.read_any(path, cast));
}

// The documents do not say which rule fails, so that part stays the library's.
ConvCheck reference_answer(const ConvDimensions& d, const std::string& failed_rule) {
  const auto number = [](std::uint64_t value) { return static_cast<std::int64_t>(value); };
  const reference::mirrored::ConvVerdict verdict =
      reference::mirrored::check_conv_shape({number(d.input_channels), number(d.output_channels), number(d.height),
                                             number(d.width), number(d.kernel), number(d.stride), number(d.padding)});
  return {static_cast<std::uint64_t>(verdict.output_height),
          static_cast<std::uint64_t>(verdict.output_width),
          verdict.valid,
          verdict.direct,
          verdict.packed,
          failed_rule};
}

bool agree(const ConvCheck& a, const ConvCheck& b) {
  return a.output_height == b.output_height && a.output_width == b.output_width && a.valid == b.valid &&
         a.direct == b.direct && a.packed == b.packed;
}

}  // namespace

int run_shape(const Arguments& arguments, std::ostream& out) {
  ShapeReport report{arguments.dimensions.output_channels, check_conv(arguments.dimensions), std::nullopt};
  if (arguments.engine != Engine::fast || arguments.check) {
    const ConvCheck reference = reference_answer(arguments.dimensions, report.answer.failed_rule);
    if (arguments.check) report.engines_agree = agree(report.answer, reference);
    if (arguments.engine != Engine::fast) report.answer = reference;
  }
  out << (arguments.json ? to_json(report) : to_text(report));
  return report.engines_agree.value_or(true) ? kDone : kDiffers;
}

int run_operations(const Arguments& arguments, std::ostream& out) {
  out << (arguments.json ? to_json(table()) : to_text(table()));
  return kDone;
}

int run_digest(const Arguments& arguments, std::ostream& out) {
  std::vector<FileDigest> digests;
  for (const std::string& path : arguments.paths) {
    Files files;  // One at a time, so that any number of files fits in memory.
    const AnyConstView view = read_as_stored(files, path, arguments.cast);
    files.watch_inputs();
    digests.push_back({path, view.type(), view.shape(), Sha256().add(view.bytes()).finish()});
    files.commit({}, "", out);
  }
  out << (arguments.json ? to_json(digests) : to_text(digests));
  return kDone;
}

int run_diff(const Arguments& arguments, std::ostream& out) {
  Files files;
  const AnyConstView first = read_as_stored(files, arguments.paths.at(0), arguments.cast);
  const AnyConstView second = read_tensor(files, arguments.paths.at(1), first.type(), arguments.cast);
  files.watch_inputs();
  const Difference difference = compare(first, second);
  files.commit({}, arguments.json ? to_json(difference) : to_text(difference), out);
  return difference.same() ? kDone : kDiffers;
}

int run_info(const Arguments& arguments, std::ostream& out) {
  const Options& chosen = arguments.options;
  InfoReport report{.cpu = cpu_name(),
                    .memory_bytes = memory_bytes(),
                    .supported = supported_isas(),
                    .isa = chosen.isa == Isa::automatic ? default_isa() : chosen.isa,
                    .threads = chosen.threads == 0 ? default_threads() : chosen.threads};
  out << (arguments.json ? to_json(report) : to_text(report));
  return kDone;
}

}  // namespace samebits::cli
