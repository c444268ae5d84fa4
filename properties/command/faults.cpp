// The real engines agree, so only a planted fault can show that `--check` and `verify` notice one.
#include <gtest/gtest.h>

#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/support/refusal.hpp"
#include "graph/files/sha256.hpp"
#include "operations/plain.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

constexpr Output<std::int64_t> kIndices{{"indices", "Zeros"}};
constexpr Attribute<bool> kFaulty{{"faulty", "Whether the fault shows", true}};

using Fault = void (*)(const Call&, const Options&);

void no_fault(const Call&, const Options&) {}
void negate_last(const Call& c, const Options&) { c[kOutput].values().back() *= -1; }
void move_index(const Call& c, const Options&) { ++c[kIndices].values().back(); }
void negate_on_three_threads(const Call& c, const Options& options) {
  if (options.threads == 3) negate_last(c, options);
}

template <Fault kFault>
void fill(const Call& c, const Options& options) {
  std::ranges::fill(c[kOutput].values(), 1.0F);
  std::ranges::fill(c[kIndices].values(), 0);
  if (c[kFaulty]) kFault(c, options);
}

// An operation that gives ones and zeros, but for a fault in each engine.
template <Fault kFast, Fault kReference = no_fault, Fault kSpec = no_fault>
Operation planted() {
  const auto shape = [](const Call&) { return Shape{2, 3}; };
  return {.name = "planted",
          .summary = "",
          .attributes = {&kFaulty},
          .outputs = {{&kOutput, shape}, {&kIndices, shape}},
          .fast = fill<kFast>,
          .reference = [](const Plain& p) { fill<kReference>(p.call, {}); },
          .spec = {[](const Plain& p) { fill<kSpec>(p.call, {}); }}};
}

struct Verdict {
  int status;
  std::string text;

  bool says(std::string_view phrase) const { return text.find(phrase) != std::string::npos; }
};

Verdict check(const Operation& operation, Engine engine = Engine::fast) {
  Arguments arguments;
  arguments.call.emplace(operation);
  arguments.engine = engine;
  arguments.check = true;
  std::ostringstream out;
  const int status = run_operation(arguments, out);
  return {status, out.str()};
}

template <CaseSet kFaultySet>
Verdict verify(const Operation& operation, bool small) {
  const auto add = [](Cases& cases) { cases.add().with(kFaulty, cases.fixed() == (kFaultySet == CaseSet::fixed)); };
  const std::string digest = Sha256()
                                 .add(AnyTensor(Tensor({6}, 1.0F)).view().bytes())
                                 .add(AnyTensor(IndexTensor({6})).view().bytes())
                                 .finish();
  const PinnedSuite suite{&operation, {add, "planted"}, digest};
  Arguments arguments;
  arguments.small = small;
  std::ostringstream out;
  const int status = run_verify({&suite, 1}, arguments, out);
  return {status, out.str()};
}

TEST(PlantedFaults, CheckNoticesAValueOrAnIndex) {
  EXPECT_EQ(check(planted<no_fault>()).status, kDone);
  const Verdict value = check(planted<negate_last>()), index = check(planted<move_index>());
  EXPECT_EQ(value.status, kDiffers);
  EXPECT_TRUE(value.says("1 of 6 values; the first at [1, 2]")) << value.text;
  EXPECT_EQ(index.status, kDiffers);
  EXPECT_TRUE(index.says("in the indices: 1 of 6 values; the first at [1, 2]: 1 and 0;")) << index.text;
}

TEST(PlantedFaults, CheckComparesWithTheEngineThatIsNamed) {
  const Operation bad_reference = planted<no_fault, negate_last>(),
                  bad_spec = planted<no_fault, no_fault, negate_last>();
  EXPECT_EQ(check(bad_reference).status, kDiffers);
  EXPECT_EQ(check(bad_reference, Engine::spec).status, kDone);
  EXPECT_EQ(check(bad_spec).status, kDone);
  EXPECT_EQ(check(bad_spec, Engine::spec).status, kDiffers);
}

TEST(PlantedFaults, VerifyNamesTheVariantThatDiffersFromTheReference) {
  EXPECT_EQ(verify<CaseSet::layers>(planted<no_fault>(), false).status, kDone);
  EXPECT_EQ(verify<CaseSet::layers>(planted<move_index>(), false).status, kDiffers);
  const Verdict verdict = verify<CaseSet::layers>(planted<negate_on_three_threads>(), false);
  EXPECT_EQ(verdict.status, kDiffers);
  EXPECT_TRUE(verdict.says("ok ok NO ok") && verdict.says("planted: portable, threads 3")) << verdict.text;
}

TEST(PlantedFaults, VerifyTrustsTheMirrorWhereThereIsOne) {
  Operation shared_mistake = planted<negate_last, negate_last>();
  EXPECT_EQ(verify<CaseSet::layers>(shared_mistake, false).status, kDiffers);
  shared_mistake.spec.covers = [](const Call&) { return false; };
  EXPECT_EQ(verify<CaseSet::layers>(shared_mistake, false).status, kDone);
}

TEST(PlantedFaults, TheSmallRunHoldsEveryVariantToTheRecordedDigest) {
  EXPECT_EQ(verify<CaseSet::fixed>(planted<no_fault>(), true).status, kDone);
  const Verdict verdict = verify<CaseSet::fixed>(planted<negate_on_three_threads>(), true);
  EXPECT_EQ(verdict.status, kDiffers);
  EXPECT_TRUE(verdict.says("is not the recorded one")) << verdict.text;
}

}  // namespace
}  // namespace samebits::cli
