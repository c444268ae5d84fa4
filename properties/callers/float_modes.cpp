// Callers, and pool threads, whose floating-point mode is not the default one.

#include <atomic>
#include <cfenv>
#include <chrono>
#include <thread>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif
#if SAMEBITS_USE_TBB
#include <oneapi/tbb/task_scheduler_observer.h>
#endif

#include "properties/callers/samples.hpp"

namespace samebits::properties {
namespace {

// The register that controls float arithmetic, without its sticky status flags.
#if defined(__x86_64__)
std::uint64_t control_bits() { return _mm_getcsr() & ~0x3fU; }
void flush_to_zero() { _mm_setcsr(_mm_getcsr() | 0x8040); }
#else
std::uint64_t control_bits() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void flush_to_zero() { asm volatile("msr fpcr, %0" : : "r"(control_bits() | 1U << 24)); }
#endif

void round_upward() { std::fesetround(FE_UPWARD); }
void round_downward() { std::fesetround(FE_DOWNWARD); }
void round_toward_zero() { std::fesetround(FE_TOWARDZERO); }
void unmask_exceptions() {
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW | FE_DIVBYZERO | FE_INEXACT);
}

using SetMode = void (*)();
using Mode = std::pair<const char*, SetMode>;

class FloatModes : public testing::TestWithParam<Mode> {
 protected:
  FloatModes() { samples(); }
  ~FloatModes() override { std::fesetenv(FE_DFL_ENV); }
  static void set_mode() { GetParam().second(); }
};

TEST_P(FloatModes, InTheCallerChangeNoBitAndAreKept) {
  for (const int threads : {1, 3}) {
    set_mode();
    const std::uint64_t before = control_bits();
    require_usual_bits_everywhere({.threads = threads});
    const std::uint64_t after = control_bits();
    std::fesetenv(FE_DFL_ENV);
    EXPECT_EQ(after, before);
  }
}

TEST_P(FloatModes, AreKeptWhenACallIsRefused) {
  const Sample& sample = spread_out_sample();
  set_mode();
  const std::uint64_t before = control_bits();
  Call call = sample.source.call;
  Tensor wrong_shape({1, 1, 1, 1, 1, 1});
  call.outputs[0] = wrong_shape.view();
  require_error(ErrorCode::shape_mismatch, [&] { sample.run(call, {}); });
  const std::uint64_t after = control_bits();
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(after, before);
}

// All the work is done on a thread in the odd mode.
class OddModeExecutor : public Executor {
 public:
  explicit OddModeExecutor(SetMode set_mode) : set_mode_(set_mode) {}
  void run(int count, const std::function<void(int)>& task) override {
    std::jthread([&] {
      set_mode_();
      const std::uint64_t before = control_bits();
      for (int index = 0; index < count; ++index) task(index);
      ++(control_bits() == before ? kept : changed);
    }).join();
  }
  int kept = 0;
  int changed = 0;

 private:
  SetMode set_mode_;
};

TEST_P(FloatModes, InTheThreadsOfAnExecutorChangeNoBitAndAreKept) {
  OddModeExecutor executor(GetParam().second);
  require_usual_bits_everywhere({.threads = 3, .executor = &executor});
  EXPECT_GE(executor.kept, std::ranges::count_if(samples(), &Sample::spreads_out));
  EXPECT_EQ(executor.changed, 0);
}

#if SAMEBITS_USE_TBB
// Leaves the mode in each of oneTBB's threads as it joins in, as another library in the process could.
class ModeLeaver : public tbb::task_scheduler_observer {
 public:
  explicit ModeLeaver(SetMode set_mode) : set_mode_(set_mode) { observe(true); }
  ~ModeLeaver() override { observe(false); }
  void on_scheduler_entry(bool is_worker) override {
    if (!is_worker) return;
    set_mode_();
    entered = true;
  }
  std::atomic<bool> entered = false;

 private:
  SetMode set_mode_;
};

TEST_P(FloatModes, LeftInTheLibrarysPoolChangeNoBit) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "one core, so no pool";
  const ModeLeaver leaver(GetParam().second);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!leaver.entered && std::chrono::steady_clock::now() < deadline) {
    spread_out_sample().require_usual_bits({.threads = 2});
  }
  ASSERT_TRUE(leaver.entered);
  require_usual_bits_everywhere({.threads = 2});
}
#endif

INSTANTIATE_TEST_SUITE_P(Callers, FloatModes,
                         testing::Values(Mode{"FlushToZero", flush_to_zero}, Mode{"Upward", round_upward},
                                         Mode{"Downward", round_downward}, Mode{"TowardZero", round_toward_zero},
                                         Mode{"Unmasked", unmask_exceptions}),
                         [](const auto& mode) { return mode.param.first; });

}  // namespace
}  // namespace samebits::properties
