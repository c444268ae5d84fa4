// Options::stopper.

#include <atomic>
#include <cfenv>
#include <thread>

#include "fast/runtime/call.hpp"
#include "properties/support/equivalence.hpp"

namespace samebits::properties {
namespace {

struct StopperOf : Stopper {
  explicit StopperOf(std::function<bool()> function) : answer(std::move(function)) {}
  bool should_stop() override { return answer(); }
  std::function<bool()> answer;
};

// A helper's task waits until the stopper has said yes, so that helpers cannot finish the job first.
TEST(Stopping, EndsACallBetweenTasksAndAsksOnlyTheCallingThread) {
  for (const int workers : {1, 2, 7}) {
    const std::thread::id caller = std::this_thread::get_id();
    std::atomic<int> asked = 0;
    std::atomic<int> ran = 0;
    StopperOf stopper([&] {
      REQUIRE(std::this_thread::get_id() == caller);
      return ++asked == 3;
    });
    const auto task = [&](std::int64_t, float*) {
      ++ran;
      if (std::this_thread::get_id() == caller) return;
      do std::this_thread::sleep_for(std::chrono::milliseconds(1));
      while (asked < 3 && ran < 1000);
    };
    require_error(ErrorCode::stopped, [&] {
      fast::Call({.stopper = &stopper}).parallel_for({100'000, workers}, task);
    });
    EXPECT_EQ(asked, 3);
    EXPECT_LT(ran, workers == 1 ? 4 : 50'000);
  }
}

TEST(Stopping, AsksBetweenTwoKernelsButNotBeforeTheFirstTask) {
  int asked = 0;
  StopperOf stopper([&] { return ++asked < 0; });
  const fast::Call call({.stopper = &stopper});
  for (int kernel = 0; kernel < 3; ++kernel) {
    call.parallel_for({}, [](std::int64_t, float*) {});
    EXPECT_EQ(asked, kernel);
  }
}

TEST(Stopping, PassesOnTheStoppersOwnException) {
  StopperOf stopper([]() -> bool { throw std::domain_error("enough"); });
  EXPECT_THROW(fast::Call({.stopper = &stopper}).parallel_for({2, 1}, [](std::int64_t, float*) {}), std::domain_error);
}

TEST(Stopping, AStopperCannotChangeTheRoundingOfLaterTasks) {
  StopperOf stopper([] { return std::fesetround(FE_UPWARD) != 0; });
  fast::Call({.stopper = &stopper}).parallel_for({3, 1}, [](std::int64_t, float*) {
    const volatile float tiny = 0x1p-30F;
    require_same_bits(1.0F + tiny, 1.0F);
  });
  std::fesetround(FE_TONEAREST);
}

}  // namespace
}  // namespace samebits::properties
