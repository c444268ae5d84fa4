#pragma once

// Properties: RapidCheck draws and shrinks the cases, and GoogleTest runs and reports them.
// RapidCheck's own headers stay behind this one, because they triple the time to compile and lint a test.

#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// PROPERTY(Suite, Claim, 200) { ... } runs its body on 200 drawn cases, times SAMEBITS_SOAK.
// Inside it use REQUIRE and the require_ functions, not GoogleTest's assertions, so that a failure is shrunk.
#define PROPERTY(suite, claim, cases)                                                                              \
  void suite##_##claim##_case();                                                                                   \
  TEST(suite, claim) { ::samebits::properties::check_property(#suite "." #claim, cases, suite##_##claim##_case); } \
  void suite##_##claim##_case()

#define REQUIRE(...) \
  ((__VA_ARGS__)     \
       ? void()      \
       : ::samebits::properties::fail(std::string(__FILE__) + ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__))

namespace samebits::properties {

// SAMEBITS_SEED: a number, or `random`. The default is fixed, so that a run can be repeated.
std::uint64_t run_seed();
// SAMEBITS_SOAK: how many times more cases to run than usual.
int soak_factor();

void check_property(const char* name, int cases, void (*body)());

// Uniform over `[lowest, highest]`; shrinks toward `lowest`.
std::int64_t draw(std::int64_t lowest, std::int64_t highest);
// Shrinks toward false.
inline bool draw_one_in(std::int64_t times) { return draw(1, times) == times; }
inline bool draw_bool() { return draw_one_in(2); }
// For filling a large input; does not shrink. Outside a PROPERTY it is the run's seed.
std::uint64_t draw_seed();
// 0 to `count - 1` in any order; shrinks toward ascending.
std::vector<std::int64_t> draw_permutation(std::int64_t count);

// Shrinks toward the first.
template <class Value>
Value draw_from(std::initializer_list<Value> choices) {
  return choices.begin()[draw(0, static_cast<std::int64_t>(choices.size()) - 1)];
}

// Counts a kind of case. The property fails at its end if it named a kind that never occurred.
void count_kind(std::string_view kind, bool occurred);

// Printed if this case is the counterexample.
void note(const std::string& text);
std::string list_text(std::span<const std::int64_t> values);

// Ends the case, or a plain TEST, as a failure.
[[noreturn]] void fail(const std::string& message);

// Compares bit patterns, and names the first place that differs.
void require_same_bits(std::span<const float> actual, std::span<const float> expected,
                       std::string_view what = "result");
void require_same_bits(float actual, float expected, std::string_view what = "result");

}  // namespace samebits::properties
