#include "properties/support/equivalence.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "fast/runtime/targets.hpp"
#include "fast/runtime/tuning.hpp"

namespace samebits::properties {
namespace {

std::set<const KernelVariant*> reached;

// Fails a suite that left a row of the kernel table unrun. CTest names the suite's operations.
class KernelTableReach : public testing::Environment {
 public:
  void TearDown() override {
    const char* operations = std::getenv("SAMEBITS_MUST_REACH");
    if (operations == nullptr || GTEST_FLAG_GET(filter) != "*") return;
    const std::string listed = "," + std::string(operations) + ",";
    for (const KernelVariant& row : kernel_table()) {
      if (listed.find("," + std::string(row.operation) + ",") == std::string::npos || !is_supported(row.isa)) continue;
      EXPECT_TRUE(reached.contains(&row)) << "no property ran " << row.name << " on " << to_string(row.isa);
    }
  }
};
[[maybe_unused]] const auto* const kReach = testing::AddGlobalTestEnvironment(new KernelTableReach);

// The widest target, up to `asked`, that the table has this kernel for.
Isa expected_build(std::string_view kernel, Isa asked) {
  std::size_t widest = 0;
  for (const KernelVariant& row : kernel_table()) {
    if (row.name == kernel) widest = std::max(widest, fast::target_index(row.isa));
  }
  return fast::kTargets[std::min(widest, fast::target_index(asked))].isa;
}

// If not, asking for `isa` would only run narrower kernels again.
bool serves_an_operation_of(const Trace& trace, Isa isa) {
  return std::ranges::any_of(kernel_table(), [&](const KernelVariant& row) {
    return row.isa == isa && std::ranges::any_of(trace.kernels, [&](const KernelVariant* other) {
             return other->operation == row.operation;
           });
  });
}

std::int64_t least_size(const fast::Tunable& tunable) { return tunable.least; }

// Each size is a few doublings of its least, or the usual one, and the same whenever it is asked for.
auto mixed_sizes(std::uint64_t seed) {
  return [seed](const fast::Tunable& tunable) {
    const std::uint64_t mixed = (seed ^ std::hash<std::string_view>()(tunable.name)) * 0x9e3779b97f4a7c15;
    const std::uint64_t doublings = mixed >> 61;
    return doublings >= 6 ? tunable.usual : std::min(tunable.usual, tunable.least << doublings);
  };
}

void require_fast_rejects(const Comparison& comparison, const std::string& reason) {
  try {
    const Shape shape = comparison.shape();
    const GuardedOutput output(shape, Placement::at_end);
    comparison.fast(output.view(), {});
  } catch (const Error&) {
    return;
  }
  fail("the fast path accepts what the reference rejects: " + reason);
}

}  // namespace

Trace for_every_variant(const std::function<void(const Options&)>& body) {
  const detail::Tuning tunings[] = {{1, {}}, {2, {}}, {3, least_size}, {7, mixed_sizes(draw_seed())}};
  Trace all;
  for (const fast::Target& target : fast::kTargets) {
    const Isa isa = target.isa;
    if (!is_supported(isa) || (isa != Isa::portable && !serves_an_operation_of(all, isa))) continue;
    for (const detail::Tuning& tuning : tunings) {
      Trace trace{.kernels = {}, .record_plans = true};
      try {
        body({.threads = tuning.workers, .isa = isa, .trace = &trace, .tuning = &tuning});
      } catch (const std::exception& error) {
        std::string plans;
        for (const std::string& plan : trace.plans) plans += "\n  " + plan;
        fail(std::string(to_string(isa)) + ", " + std::to_string(tuning.workers) + " workers: " + error.what() + plans);
      }
      REQUIRE(trace.threads <= tuning.workers);
      all.threads = std::max(all.threads, trace.threads);
      for (const KernelVariant* row : trace.kernels) {
        REQUIRE(row->isa == expected_build(row->name, isa));
        reached.insert(row);
        if (std::ranges::find(all.kernels, row) == all.kernels.end()) all.kernels.push_back(row);
      }
    }
  }
  return all;
}

bool ran(const Trace& trace, std::string_view kernel_name) {
  return std::ranges::any_of(trace.kernels, [&](const KernelVariant* row) { return row->name == kernel_name; });
}

Outcome require_equivalent(const Comparison& comparison) {
  reference::Tensor expected;
  try {
    expected = comparison.reference();
  } catch (const reference::Rejected& rejection) {
    require_fast_rejects(comparison, rejection.what());
    return {.rejected = true, .trace = {}};
  }
  const Shape shape = comparison.shape();
  if (shape != Shape(expected.shape)) fail("the shape is " + to_string(shape) + ", not " + list_text(expected.shape));
  GuardedOutput output(shape, draw_placement());
  const Trace trace = for_every_variant([&](const Options& options) {
    output.poison();
    comparison.fast(output.view(), options);
    require_same_bits(output.view().values(), expected.values);
    output.require_slack_untouched();
  });
  return {.rejected = false, .trace = trace};
}

std::string require_error(ErrorCode code, const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() != code) fail(std::string("the error has another code: ") + error.what());
    return error.what();
  }
  fail("the call was not refused");
}

reference::Window reference_window(const PoolWindow& window) {
  const Size2 stride = window.stride.value_or(window.kernel);
  const Padding& padding = window.padding;
  return {{window.kernel.height, stride.height, window.dilation.height, padding.top, padding.bottom},
          {window.kernel.width, stride.width, window.dilation.width, padding.left, padding.right},
          window.ceil_mode};
}

reference::Window reference_window(const ConvWindow& window, Size2 kernel) {
  return reference_window(PoolWindow{kernel, window.stride, window.padding, window.dilation});
}

}  // namespace samebits::properties
