#include "properties/support/equivalence.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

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

// Whether the table has an AVX-512 row with this one's name, or operation.
bool has_wide_row(std::string_view KernelVariant::*field, const KernelVariant& row) {
  return std::ranges::any_of(kernel_table(), [&](const KernelVariant& other) {
    return other.isa == Isa::avx512 && other.*field == row.*field;
  });
}

// If not, asking for AVX-512 would only run the AVX2 kernels again.
bool serves_a_wide_operation(const Trace& trace) {
  return std::ranges::any_of(trace.kernels,
                             [](const KernelVariant* row) { return has_wide_row(&KernelVariant::operation, *row); });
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
  Trace all;
  for (const Isa isa : {Isa::portable, Isa::avx2, Isa::avx512}) {
    if (!is_supported(isa) || (isa == Isa::avx512 && !serves_a_wide_operation(all))) continue;
    for (const int threads : {1, 2, 3, 7}) {
      Trace trace;
      try {
        body({.threads = threads, .isa = isa, .trace = &trace});
      } catch (const std::exception& error) {
        std::string kernels;
        for (const KernelVariant* row : trace.kernels) kernels += " " + std::string(row->name);
        fail(std::string(to_string(isa)) + ", " + std::to_string(threads) + " threads," + kernels + ": " +
             error.what());
      }
      REQUIRE(trace.threads <= threads);
      all.threads = std::max(all.threads, trace.threads);
      for (const KernelVariant* row : trace.kernels) {
        REQUIRE(row->isa == (isa == Isa::avx512 && !has_wide_row(&KernelVariant::name, *row) ? Isa::avx2 : isa));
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
