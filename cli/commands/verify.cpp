#include <algorithm>
#include <ostream>

#include "cli/commands/commands.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/progress_line.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

std::vector<Variant> variants_for(const Options& only) {
  std::vector<Variant> variants;
  for (const Isa isa : supported_isas()) {
    if (only.isa != Isa::automatic && only.isa != isa) continue;
    for (const int threads : only.threads == 0 ? std::vector{1, 2, 3, 7} : std::vector{only.threads}) {
      variants.push_back({isa, threads});
    }
  }
  return variants;
}

std::string digest_line(const std::string& sha256, std::string_view operation) {
  return sha256 + "  " + std::string(operation) + '\n';
}

// That of the first input, or of the result if there is no input.
Shape leading_shape(const Call& call) { return call.inputs[0] ? call.inputs[0].shape() : call.output_shape(0); }

// Fills one suite's row of the table.
class RowCheck {
 public:
  RowCheck(const VerifyReport& report, Trace& trace)
      : report_(report), trace_(trace), digests_(report.variants.size()), seconds_(report.variants.size()) {
    row_.passed.assign(report.variants.size(), true);
  }

  VerifyRow run(const PinnedSuite& pinned) {
    row_.operation = pinned.suite.name;
    if (pinned.model != nullptr) {
      run_model(pinned.model->make());
    } else {
      run_cases(pinned, CaseSet::fixed);
      if (!report_.small) run_cases(pinned, CaseSet::layers);
    }
    for (std::size_t column = 0; column < digests_.size(); ++column) {
      const std::string sha256 = digests_[column].finish();
      if (column == 0) row_.sha256 = sha256;
      if (sha256 != pinned.sha256) fail(column, "the digest " + sha256 + " is not the recorded one");
    }
    row_.fast_seconds = *std::min_element(seconds_.begin(), seconds_.end());
    return row_;
  }

 private:
  using Results = std::vector<AnyTensor>;

  void run_cases(const PinnedSuite& pinned, CaseSet set) {
    Cases cases(*pinned.operation, pinned.suite, set);
    for (const Case& each : cases.all()) {
      const Shape shape = leading_shape(each.call);
      if (row_.cases++ == 0 || element_count(shape) > element_count(row_.largest_input)) row_.largest_input = shape;
      const Results expected = report_.small ? Results() : run_authority(each);
      for (std::size_t column = 0; column < digests_.size(); ++column) {
        const Results results = run_fast(each, column);
        for (std::size_t output = 0; output < expected.size(); ++output) {
          const Difference difference = compare(results[output].view(), expected[output].view());
          if (difference.same()) continue;
          fail(column, each.call.title() + " on " + to_string(shape) + " differs: " + summary(difference));
        }
        if (set != CaseSet::fixed) continue;
        for (const AnyTensor& result : results) digests_[column].add(result.view().bytes());
      }
    }
  }

  void run_model(const graph::Sketch& model) {
    row_.cases = 2;
    row_.largest_input = model.inputs.begin()->second.shape();
    const Stopwatch reference_clock;
    const std::string expected = report_.small ? "" : model_bytes(model, Engine::reference);
    row_.reference_seconds = reference_clock.seconds();
    for (std::size_t column = 0; column < digests_.size(); ++column) {
      const Stopwatch clock;
      const std::string bytes = model_bytes(model, Engine::fast, options_of(column));
      seconds_[column] = clock.seconds();
      if (!report_.small && bytes != expected) fail(column, "the model's outputs differ");
      digests_[column].add(bytes);
    }
  }

  Options options_of(std::size_t column) const {
    return {.threads = report_.variants[column].threads, .isa = report_.variants[column].isa, .trace = &trace_};
  }

  Results run_authority(const Case& each) {
    ProgressLine progress;
    const Stopwatch clock;
    Results results = each.run(authority_for(each.call));
    row_.reference_seconds += clock.seconds();
    return results;
  }

  Results run_fast(const Case& each, std::size_t column) {
    Call call = each.call;
    Results results = call.allocate_outputs();
    const Stopwatch clock;
    each.run_into(call, Engine::fast, options_of(column));
    seconds_[column] += clock.seconds();
    if (each.as_recorded) each.as_recorded(results);
    return results;
  }

  // Keeps each variant's first failure.
  void fail(std::size_t column, const std::string& what) {
    if (!row_.passed[column]) return;
    row_.passed[column] = false;
    const Variant& variant = report_.variants[column];
    row_.failures.push_back(std::string(to_string(variant.isa)) + ", threads " + std::to_string(variant.threads) +
                            ": " + what);
  }

  const VerifyReport& report_;
  Trace& trace_;
  VerifyRow row_;
  std::vector<Sha256> digests_;  // For each variant, like `seconds_`.
  std::vector<double> seconds_;
};

void list_kernels(const Trace& trace, VerifyReport& report) {
  for (const KernelVariant& kernel : kernel_table()) {
    const auto is_among = [&](const std::vector<const KernelVariant*>& rows) {
      return std::count(rows.begin(), rows.end(), &kernel) > 0;
    };
    const auto uses_it = [&](const Variant& variant) { return is_among(kernels_under(variant.isa)); };
    if (std::none_of(report.variants.begin(), report.variants.end(), uses_it)) continue;
    (is_among(trace.kernels) ? report.kernels_reached : report.kernels_not_reached)
        .push_back(std::string(kernel.name) + '/' + std::string(to_string(kernel.isa)));
  }
}

}  // namespace

int run_verify(std::span<const PinnedSuite> suites, const Arguments& arguments, std::ostream& out) {
  VerifyReport report;
  report.cpu = cpu_name();
  report.small = arguments.small;
  report.variants = variants_for(arguments.options);
  if (!arguments.json) out << table_head(report) << std::flush;
  Trace trace;
  Sha256 digest;
  for (const PinnedSuite& pinned : suites) {
    const VerifyRow& row = report.rows.emplace_back(RowCheck(report, trace).run(pinned));
    digest.add(digest_line(row.sha256, row.operation));
    report.passed = report.passed && row.failures.empty();
    if (!arguments.json) out << table_row(report, row) << std::flush;
  }
  list_kernels(trace, report);
  report.digest = digest.finish();
  out << (arguments.json ? to_json(report) : table_foot(report));
  return report.passed ? kDone : kDiffers;
}

}  // namespace samebits::cli
