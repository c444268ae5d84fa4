#include "properties/support/variants.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "fast/runtime/targets.hpp"
#include "fast/runtime/tuning.hpp"
#include "properties/support/property.hpp"

namespace samebits::properties {
namespace {

std::set<const KernelVariant*> reached;

// Fails a suite that left a row of the kernel table unrun. CTest names the suite's operations, and after a dash any
// kernel that it is excused from.
class KernelTableReach : public testing::Environment {
 public:
  void TearDown() override {
    const char* operations = std::getenv("SAMEBITS_MUST_REACH");
    if (operations == nullptr || GTEST_FLAG_GET(filter) != "*") return;
    const auto lists = [all = "," + std::string(operations) + ","](std::string_view name) {
      return all.find("," + std::string(name) + ",") != std::string::npos;
    };
    for (const KernelVariant& row : kernel_table()) {
      if (!lists(row.operation) || lists("-" + std::string(row.name)) || !is_supported(row.isa)) continue;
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

}  // namespace

Trace for_every_variant(const std::function<void(const Options&)>& body) {
  const std::uint64_t seed = draw_seed();
  const detail::Tuning tunings[] = {
      {1, {}, true}, {2, {}, false}, {3, least_size, seed % 2 == 0}, {7, mixed_sizes(seed), seed % 2 == 1}};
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
        for (const std::string& plan : trace.plans) {
          if (plans.find(plan) == std::string::npos) plans += "\n  " + plan;
        }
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

}  // namespace samebits::properties
