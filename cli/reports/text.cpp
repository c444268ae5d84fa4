// The reports as text. This is the only file that includes fmt.
#include <fmt/format.h>

#include <bit>
#include <functional>
#include <utility>

#include "cli/arguments/grammar.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

constexpr std::size_t kLineWidth = 120;
constexpr std::size_t kLabelWidth = 9;

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("{:{}} {}\n", label, kLabelWidth - 1, text);
}

void append(std::string& list, std::string_view item) { (list += list.empty() ? "" : ", ") += item; }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.1f} us", seconds * 1e6);
}

std::string element_text(const Difference::Element& element) {
  const auto text = []<class Element>(Element value) {
    if (std::integral<Element>) return std::to_string(bits_of(value));
    return fmt::format("{} ({:#0{}x})", value, bits_of(value), 2 + 2 * sizeof value);
  };
  return std::visit(text, element);
}

// Nested like NumPy's output, with a line for each row.
template <class Element>
std::string nested(std::span<const Element> values, const Shape& shape, std::size_t axis = 0) {
  if (axis == shape.size()) return fmt::format("{}", values.front());
  const std::string separator = axis + 1 == shape.size() ? ", " : ",\n" + std::string(kLabelWidth + axis + 1, ' ');
  const std::size_t step = values.size() / shape[axis];
  std::string text = "[";
  for (std::size_t first = 0; first < values.size(); first += step) {
    text += (first == 0 ? "" : separator) + nested(values.subspan(first, step), shape, axis + 1);
  }
  return text + "]";
}

std::string name_and_isa(const KernelVariant& kernel) {
  return fmt::format("{} ({})", kernel.name, to_string(kernel.isa));
}

std::string kernels_of(const Trace& trace) {
  if (trace.kernels.empty()) return "none was needed";
  std::string names;
  for (const KernelVariant* kernel : trace.kernels) append(names, name_and_isa(*kernel));
  return names + " on " + counted(trace.threads, "thread");
}

// One line if all outputs are the same, and otherwise one for each that differs.
std::string verdict(const OperationReport& report, Comparison comparison, std::string_view label,
                    const std::string& other, const std::string& remark = "") {
  if (report.same(comparison) == true) return line(label, "same bits as " + other + remark);
  std::string text;
  for (const OutputReport& output : report.outputs) {
    if (!(output.*comparison) || (output.*comparison)->same()) continue;
    const std::string where = &output == report.outputs.data() ? "" : fmt::format(" in the {}", output.name);
    text += line(label, fmt::format("DIFFERENT from {}{}: {}", other, where, summary(*(output.*comparison))));
  }
  return text;
}

std::string wrapped(std::string_view label, const std::vector<std::string>& items) {
  std::string text, list;
  for (const std::string& item : items) {
    if (kLabelWidth + list.size() + item.size() + 3 > kLineWidth) {
      text += line(std::exchange(label, ""), std::exchange(list, "") + ",");
    }
    append(list, item);
  }
  return text + line(label, list);
}

// A block of columns for each instruction set. `cell` is given the variant's position, and whether it starts a block.
std::string variant_columns(const std::vector<Variant>& variants,
                            const std::function<std::string(std::size_t, bool)>& cell) {
  std::string text;
  for (std::size_t column = 0; column < variants.size();) {
    std::string block;
    for (const std::size_t first = column; column < variants.size() && variants[column].isa == variants[first].isa;
         ++column) {
      block += fmt::format("{:<3}", cell(column, column == first));
    }
    text += fmt::format("  {:<12}", block.erase(block.find_last_not_of(' ') + 1));
  }
  return text.erase(text.find_last_not_of(' ') + 1) + '\n';
}

std::string leading_columns(const VerifyReport& report, std::string_view operation, std::string_view cases,
                            std::string_view input, std::string_view reference, std::string_view fast) {
  return fmt::format("{:<24}{:>5}  {:<20}", operation, cases, input) +
         (report.small ? "" : fmt::format("{:>10}{:>11}", reference, fast));
}

}  // namespace

std::string to_text(const OperationReport& report) {
  std::string text = report.title + '\n' + line("shape", to_string(report.outputs.front().shape));
  for (const OutputReport& output : report.outputs) {
    text += line(&output == report.outputs.data() ? "sha256" : output.name, output.sha256);
  }
  text += line("engine", name_of(report.engine));
  if (const std::optional<Trace>& trace = report.trace) {
    text += line("kernel", kernels_of(*trace));
    for (const std::string& plan : trace->plans) text += line("plan", plan);
    if (trace->record_plans && trace->plans.empty()) text += line("plan", "none was needed");
  }
  text += line("time",
               duration(report.seconds) + (report.runs > 1 ? fmt::format(", the median of {} runs", report.runs) : ""));
  text += verdict(report, &OutputReport::check, "check", report.engine == Engine::spec ? "the spec" : "the reference",
                  ", which took " + duration(report.reference_seconds));
  text += verdict(report, &OutputReport::expect, "expect", "the file");
  if (report.values) {
    text += line("values", report.values.visit([](const auto& view) { return nested(view.values(), view.shape()); }));
  }
  return text;
}

std::string to_text(std::span<const Operation> table) {
  std::string text;
  for (const Operation& operation : table) {
    const Subcommand subcommand = subcommand_for(operation);
    text += fmt::format("{:<25} {}\n", subcommand.names.front(), operation.summary);
  }
  return text;
}

std::string to_text(const std::vector<FileDigest>& digests) {
  std::string text;
  for (const FileDigest& file : digests) text += file.sha256 + "  " + printable(file.path) + '\n';
  return text;
}

std::string to_text(const ShapeReport& report) {
  const ConvCheck& answer = report.answer;
  const auto yes_no = [](bool truth) { return truth ? "yes" : "no"; };
  std::string text =
      line("output", fmt::format("[{}, {}, {}]", report.channels, answer.output_height, answer.output_width)) +
      line("valid", yes_no(answer.valid)) + line("direct", yes_no(answer.direct)) +
      line("packed", yes_no(answer.packed));
  if (!answer.failed_rule.empty()) text += line("fails", answer.failed_rule);
  if (report.engines_agree) {
    text += line("check", *report.engines_agree ? "same answer as the reference" : "DIFFERENT from the reference");
  }
  return text;
}

std::string summary(const Difference& difference) {
  if (!difference.same_shape()) {
    return fmt::format("the shapes are {} and {}", to_string(difference.left_shape), to_string(difference.right_shape));
  }
  const Difference::Place& first = *difference.first;
  std::string text =
      fmt::format("{} of {} values; the first at {}: {} and {}", difference.count, element_count(difference.left_shape),
                  to_string(first.index), element_text(first.left), element_text(first.right));
  const bool has_ulps = std::holds_alternative<float>(first.left) || std::holds_alternative<double>(first.left);
  if (difference.count > difference.nan_count) {
    if (has_ulps)
      text += fmt::format("; at most {} ulp{} apart", difference.most_ulps, difference.most_ulps == 1 ? "" : "s");
    text +=
        fmt::format("; largest error {:.3g}, or {:.3g} relative", difference.most_absolute, difference.most_relative);
  }
  if (difference.nan_count > 0) text += fmt::format("; {} with a NaN", difference.nan_count);
  return text;
}

std::string to_text(const Difference& difference) {
  if (!difference.same() && difference.passes())
    return "within the tolerance, but other bits: " + summary(difference) + '\n';
  if (!difference.same()) {
    const bool counts = difference.tolerance && difference.same_shape();
    return "different: " + summary(difference) +
           (counts ? fmt::format("; {} beyond the tolerance\n", difference.beyond_count) : "\n");
  }
  return fmt::format("same bits: shape {}, {}\n", to_string(difference.left_shape),
                     counted(element_count(difference.left_shape), "value"));
}

std::string to_text(const InfoReport& report) {
  std::string supported;
  for (const Isa isa : report.supported) append(supported, to_string(isa));
  std::vector<std::string> kernels;
  for (const KernelVariant* kernel : kernels_under(report.isa)) kernels.push_back(name_and_isa(*kernel));
  return line("version", version()) + line("cpu", report.cpu) + line("memory", bytes_text(report.memory_bytes)) +
         line("isa", fmt::format("{} (this CPU runs {})", to_string(report.isa), supported)) +
         line("threads", std::to_string(report.threads)) + wrapped("kernels", kernels);
}

std::string table_head(const VerifyReport& report) {
  const auto isa = [&](std::size_t column, bool starts_block) {
    return std::string(starts_block ? to_string(report.variants[column].isa) : "");
  };
  const auto threads = [&](std::size_t column, bool) { return std::to_string(report.variants[column].threads); };
  return fmt::format("samebits {} on {}\nEach instruction set and thread count against {}\n\n", version(), report.cpu,
                     report.small ? "the digests recorded from the reference" : "the reference, bit for bit") +
         leading_columns(report, "", "", "", "", "") + variant_columns(report.variants, isa) +
         leading_columns(report, "operation", "cases", "largest input", "reference", "fast") +
         variant_columns(report.variants, threads);
}

std::string table_row(const VerifyReport& report, const VerifyRow& row) {
  return leading_columns(report, row.operation, std::to_string(row.cases), to_string(row.largest_input),
                         duration(row.reference_seconds), duration(row.fast_seconds)) +
         variant_columns(report.variants, [&](std::size_t column, bool) { return row.passed[column] ? "ok" : "NO"; });
}

std::string table_foot(const VerifyReport& report) {
  std::string text = "\n";
  for (const VerifyRow& row : report.rows) {
    for (const std::string& failure : row.failures) text += line("FAIL", row.operation + ": " + failure);
  }
  const std::size_t reached = report.kernels_reached.size();
  text += line("kernels", fmt::format("{} of {} variants ran", reached, reached + report.kernels_not_reached.size()));
  if (!report.small && !report.kernels_not_reached.empty()) text += wrapped("not run", report.kernels_not_reached);
  return text + line("result", report.passed ? "same bits everywhere" : "DIFFERENT BITS") +
         line("digest", report.digest);
}

std::string to_text(const ModelReport& report) {
  std::string text =
      line("model", counted(std::int64_t(report.nodes), "node") + (report.fused ? ", fused" : ", rounded") +
                        ", loaded in " + duration(report.load_seconds));
  for (const auto& [name, type, shape, sha256, file] : report.outputs) {
    text += line("output", fmt::format("{}: {} {}", printable(name), to_string(type), to_string(shape)) +
                               (file.empty() ? "" : ", in " + printable(file)));
    text += line("sha256", sha256);
  }
  text += line("time", duration(report.seconds) +
                           (report.runs > 1 ? ", the median of " + counted(report.runs, "run") : ", with planning"));
  if (report.profile) {
    double total = 0;
    for (const ModelReport::Step& step : *report.profile) total += step.seconds;
    text += line("profile", duration(total) + (report.runs > 1 ? ", with each node at its best" : " in one more run"));
    for (const auto& [nodes, op_types, seconds] : *report.profile) {
      text += fmt::format("{:>12} {:5.1f}%  {}: {}\n", duration(seconds), 100 * seconds / total, printable(nodes[0]),
                          joined(op_types, ", "));
    }
  }
  const auto judged = [&](std::string_view label, const ModelReport::Verdict& verdict, const std::string& other) {
    if (!verdict.first) return line(label, "same bits as " + other + " at every node");
    return line(label, "DIFFERS from " + other + ", first at " + verdict.first->title() +
                           (verdict.difference ? ": " + summary(*verdict.difference) : ""));
  };
  if (report.check) text += judged("check", *report.check, "the reference");
  if (report.expect) text += judged("expect", *report.expect, "the trace");
  return text;
}

}  // namespace samebits::cli
