// The real engines agree, so only a planted fault can show that `--check` and `verify` notice one.
#include <gtest/gtest.h>

#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/engines/operations.hpp"
#include "cli/support/refusal.hpp"
#include "cli/support/sha256.hpp"

namespace samebits::cli {
namespace {

using Fault = void (*)(Result& result, const Options& options);

void no_fault(Result&, const Options&) {}
void negate_last(Result& result, const Options&) { result.values.values().back() *= -1; }
void move_index(Result& result, const Options&) { ++result.indices->values().back(); }
void negate_on_three_threads(Result& result, const Options& options) {
  if (options.threads == 3) negate_last(result, options);
}

Computation pooling_with(Fault fault, Cases& cases) {
  Computation computation = bind::max_pool_with_indices(cases.input('x', {4, 6}), {{2}});
  computation.fast = [fault, sound = computation.fast](Result& result, const Options& options) {
    sound(result, options);
    fault(result, options);
  };
  return computation;
}

struct Verdict {
  int status;
  std::string text;

  bool says(std::string_view phrase) const { return text.find(phrase) != std::string::npos; }
};

Verdict check_with(Fault fault) {
  Cases cases(CaseSet::fixed);
  Arguments arguments;
  arguments.check = true;
  std::ostringstream out;
  Files files;
  const int status = run_computation(pooling_with(fault, cases), arguments, files, out);
  return {status, out.str()};
}

template <Fault kFault, CaseSet kFaultySet>
Verdict verify_with(bool small) {
  const Operation operation{
      "planted", [](Cases& cases) { cases.add(pooling_with(cases.set() == kFaultySet ? kFault : no_fault, cases)); }};
  Cases cases(CaseSet::fixed);
  const Result sound = pooling_with(no_fault, cases).reference({});
  const std::string digest = Sha256().add(bytes_of(sound.values)).add(bytes_of(*sound.indices)).finish();
  Arguments arguments;
  arguments.small = small;
  std::ostringstream out;
  const int status = run_verify({&operation, 1}, digest + "  planted\n", arguments, out);
  return {status, out.str()};
}

TEST(PlantedFaults, CheckNoticesAValueOrAnIndex) {
  EXPECT_EQ(check_with(no_fault).status, kDone);
  const Verdict value = check_with(negate_last), index = check_with(move_index);
  EXPECT_EQ(value.status, kDiffers);
  EXPECT_TRUE(value.says("1 of 6 values; the first at [1, 2]")) << value.text;
  EXPECT_EQ(index.status, kDiffers);
  EXPECT_TRUE(index.says("1 of the indices")) << index.text;
}

TEST(PlantedFaults, VerifyNamesTheVariantThatDiffersFromTheReference) {
  EXPECT_EQ((verify_with<no_fault, CaseSet::layers>(false).status), kDone);
  EXPECT_EQ((verify_with<move_index, CaseSet::layers>(false).status), kDiffers);
  const Verdict verdict = verify_with<negate_on_three_threads, CaseSet::layers>(false);
  EXPECT_EQ(verdict.status, kDiffers);
  EXPECT_TRUE(verdict.says("ok ok NO ok") && verdict.says("planted: portable, threads 3")) << verdict.text;
}

TEST(PlantedFaults, TheSmallRunHoldsEveryVariantToTheRecordedDigest) {
  EXPECT_EQ((verify_with<no_fault, CaseSet::fixed>(true).status), kDone);
  const Verdict verdict = verify_with<negate_on_three_threads, CaseSet::fixed>(true);
  EXPECT_EQ(verdict.status, kDiffers);
  EXPECT_TRUE(verdict.says("is not the recorded one")) << verdict.text;
}

}  // namespace
}  // namespace samebits::cli
