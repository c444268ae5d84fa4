// The subcommands that answer a question and write no tensor.
#include <ostream>

#include "cli/commands/commands.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/refusal.hpp"
#include "reference/mirrored/conv_shape.hpp"
#include "samebits/files.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

// Integers of a width that no model has are read as int64.
ArrayView read_as_stored(NpyReader& file, bool cast) {
  if (cast || !(file.type().is_integer() || file.type().is_bool())) return Files::elements_of<float>(file, cast);
  return file.read_as(file.data_type().value_or(DataType::int64));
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
    const ArrayView view = read_as_stored(files.open_input(path), arguments.cast);
    files.watch_inputs();
    digests.push_back({path, view.type(), view.shape(), digest(view)});
    files.commit({}, "", out);
  }
  out << (arguments.json ? to_json(digests) : to_text(digests));
  return kDone;
}

int run_diff(const Arguments& arguments, std::ostream& out) {
  Files files;
  NpyReader& left = files.open_input(arguments.paths.at(0));
  NpyReader& right = files.open_input(arguments.paths.at(1));
  const auto compare_as = [&]<class Element>(Element) {
    const auto first = Files::elements_of<Element>(left, arguments.cast);
    const auto second = Files::elements_of<Element>(right, arguments.cast);
    files.watch_inputs();
    return compare(first, second, arguments.tolerance);
  };
  // Nothing is rounded to float32 unless one of the two holds float32.
  const graph::NumberType &a = left.type(), &b = right.type();
  const Difference difference = [&] {
    if (a.is_float32() || b.is_float32()) return compare_as(float{});
    if (a.is_unsigned() && b.is_unsigned()) return compare_as(std::uint64_t{});
    if (a.is_integer() && b.is_integer()) return compare_as(std::int64_t{});
    if (a.is_bool() && b.is_bool()) return compare_as(bool{});
    if (arguments.cast || (a.is_float64() && b.is_float64())) return compare_as(double{});
    throw Refusal(left.name() + " holds " + std::string(a.name) + " and " + right.name() + " holds " +
                  std::string(b.name) + "; add --cast to compare their values as float64");
  }();
  files.commit({}, arguments.json ? to_json(difference) : to_text(difference), out);
  return difference.passes() ? kDone : kDiffers;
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
