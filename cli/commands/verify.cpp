#include <algorithm>
#include <ostream>

#include "cli/commands/commands.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/progress_line.hpp"
#include "cli/support/refusal.hpp"
#include "cli/support/sha256.hpp"

namespace samebits::cli {
namespace {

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

// Fills one operation's row of the table.
class RowCheck {
 public:
  RowCheck(const VerifyReport& report, Trace& trace)
      : report_(report), trace_(trace), digests_(report.variants.size()), seconds_(report.variants.size()) {
    row_.passed.assign(report.variants.size(), true);
  }

  VerifyRow run(const Operation& operation, std::string_view recorded) {
    row_.operation = operation.name;
    run_cases(operation, CaseSet::fixed);
    if (!report_.small) run_cases(operation, CaseSet::layers);
    for (std::size_t column = 0; column < digests_.size(); ++column) {
      const std::string sha256 = digests_[column].finish();
      if (column == 0) row_.sha256 = sha256;
      if (recorded.find(digest_line(sha256, operation.name)) == std::string_view::npos) {
        fail(column, "the digest " + sha256 + " is not the recorded one");
      }
    }
    row_.fast_seconds = *std::min_element(seconds_.begin(), seconds_.end());
    return row_;
  }

 private:
  void run_cases(const Operation& operation, CaseSet set) {
    Cases cases(set);
    operation.add_cases(cases);
    for (const Computation& computation : cases.computations()) {
      if (row_.cases++ == 0 || element_count(computation.input) > element_count(row_.largest_input)) {
        row_.largest_input = computation.input;
      }
      const std::optional<Result> expected = report_.small ? std::nullopt : std::optional(run_reference(computation));
      for (std::size_t column = 0; column < digests_.size(); ++column) {
        const Result result = run_fast(computation, column);
        if (expected) require_same(computation, column, result, *expected);
        if (set != CaseSet::fixed) continue;
        for (const std::string_view bytes : bytes_of(result)) digests_[column].add(bytes);
      }
    }
  }

  Result run_reference(const Computation& computation) {
    ProgressLine progress;
    const Stopwatch clock;
    Result result = computation.reference(std::ref(progress));
    row_.reference_seconds += clock.seconds();
    return result;
  }

  Result run_fast(const Computation& computation, std::size_t column) {
    Result result = blank_result(computation);
    const Variant& variant = report_.variants[column];
    const Stopwatch clock;
    computation.fast(result, {.threads = variant.threads, .isa = variant.isa, .trace = &trace_});
    seconds_[column] += clock.seconds();
    return result;
  }

  void require_same(const Computation& computation, std::size_t column, const Result& result, const Result& expected) {
    if (result.values.shape() == expected.values.shape() && bytes_of(result) == bytes_of(expected)) return;
    const Difference difference = compare(result.values, expected.values);
    fail(column, computation.title + " on " + to_string(computation.input) +
                     " differs: " + (difference.same() ? "the indices" : summary(difference)));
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

int run_verify(std::span<const Operation> operations, std::string_view recorded, const Arguments& arguments,
               std::ostream& out) {
  VerifyReport report;
  report.cpu = cpu_name();
  report.small = arguments.small;
  report.variants = variants_for(arguments.options);
  if (!arguments.json) out << table_head(report) << std::flush;
  Trace trace;
  Sha256 digest;
  for (const Operation& operation : operations) {
    const VerifyRow& row = report.rows.emplace_back(RowCheck(report, trace).run(operation, recorded));
    digest.add(digest_line(row.sha256, operation.name));
    report.passed = report.passed && row.failures.empty();
    if (!arguments.json) out << table_row(report, row) << std::flush;
  }
  list_kernels(trace, report);
  report.digest = digest.finish();
  out << (arguments.json ? to_json(report) : table_foot(report));
  return report.passed ? kDone : kDiffers;
}

}  // namespace samebits::cli
