// The method itself: small wrong kernels must be refuted, with a message that says where.

#include <array>
#include <thread>

#include "fast/runtime/call.hpp"
#include "fast/simd/scalar.hpp"
#include "properties/symbolic/prove/line.hpp"
#include "properties/symbolic/prove/slices.hpp"
#include "properties/symbolic/tests/support.hpp"

namespace samebits::symbolic {
namespace {

using namespace fast;
using operations::Engine;

// The case of a line, with another function on the fast engine.
struct Replaced {
  Replaced(const char* line, void (*fast)(const operations::Call&, const Options&))
      : named(line), row(named.subject.call.operation()), subject{operations::Call(row)} {
    row.fast = fast;
    subject.call.inputs = named.subject.call.inputs;
    subject.call.attributes = named.subject.call.attributes;
  }

  NamedCase named;
  operations::Operation row;
  operations::Case subject;
};

// A linear layer's one output from three inputs, as `kKernel(x, w)` computes it. Empty if that is proved.
template <auto kKernel>
std::string verdict(const char* line = "linear 1,3 weight=1,3") {
  const Replaced replaced(line, [](const operations::Call& c, const Options& /*options*/) {
    const auto data = [&](int input) {
      return static_cast<const float*>(c.inputs[input] ? c.inputs[input].data() : nullptr);
    };
    *static_cast<float*>(c.outputs[0].data()) = kKernel(data(0), data(1));
  });
  try {
    Claim(replaced.subject, Engine::reference).prove(Engine::fast, {}, 0);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

float in_order(const float* x, const float* w, std::array<int, 3> order = {0, 1, 2}, float start = 0.0F) {
  for (const int k : order) start = mul_add(x[k], w[k], start);
  return start;
}

#define KERNEL(...) []([[maybe_unused]] const float* x, [[maybe_unused]] const float* w) -> float { __VA_ARGS__ }

TEST(Teeth, TheRightKernelIsProved) { EXPECT_EQ(verdict<KERNEL(return canonical(in_order(x, w));)>(), ""); }

TEST(Teeth, AnotherOrderIsNamedByItsFirstStep) {
  EXPECT_EQ(verdict<KERNEL(return canonical(in_order(x, w, {0, 2, 1}));)>(),
            "output[0,0]: the expressions part where\n"
            "  the fast path has x[0,0] * w[0,0] + x[0,2] * w[0,2]\n"
            "  the reference has x[0,0] * w[0,0] + x[0,1] * w[0,1]");
}

TEST(Teeth, AWrongOperandIsNamed) {
  EXPECT_EQ(verdict<KERNEL(return canonical(mul_add(x[2], w[1], mul_add(x[1], w[1], mul_add(x[0], w[0], 0.0F))));)>(),
            "output[0,0]: the expressions part where\n  the fast path has x[0,2] * w[0,1]\n  the reference has x[0,2] "
            "* w[0,2]");
}

bool says(const std::string& text, const char* words) { return text.find(words) != std::string::npos; }

TEST(Teeth, TheSignOfAZeroCounts) {
  EXPECT_PRED2(says, verdict<KERNEL(return canonical(in_order(x, w, {0, 1, 2}, -0.0F));)>(),
               "only the reference adds +0.0");
}

TEST(Teeth, TheBitsOfANanCount) {
  EXPECT_PRED2(says, verdict<KERNEL(return in_order(x, w);)>(), "only the reference makes a NaN canonical");
}

TEST(Teeth, ABranchOnOneValueIsFollowed) {
  EXPECT_PRED2(says, verdict<KERNEL(return is_equal(x[1], 1234.5F) ? 0.0F : canonical(in_order(x, w));)>(),
               "on a path for unusual values");
}

TEST(Teeth, AProductWithZeroNeedsItsPremise) {
  EXPECT_NE(verdict<KERNEL(return canonical(mul_add(0.0F, w[0], in_order(x, w)));)>(), "");
  EXPECT_EQ(
      verdict<KERNEL(return canonical(is_finite(w[0]) ? mul_add(0.0F, w[0], in_order(x, w)) : in_order(x, w));)>(), "");
  EXPECT_NE(
      verdict<KERNEL(return canonical(is_finite(w[1]) ? mul_add(0.0F, w[0], in_order(x, w)) : in_order(x, w));)>(), "");
}

// The maximum of two, from the right unless there may be a NaN or, if `kAsks`, it is a zero.
template <bool kAsks>
float backwards(const float* x, const float* /*w*/) {
  const float in_order = canonical(greater_or_nan(x[1], x[0]));
  if (is_nan(add(x[0], x[1]))) return in_order;
  const float reordered = greater_of(x[0], x[1]);
  return kAsks && is_equal(reordered, 0.0F) ? in_order : reordered;
}

TEST(Teeth, AMaximumKeepsItsOrderUnlessItIsNoZero) {
  EXPECT_EQ(verdict<backwards<true>>("max_pool2d 1,2 kernel_size=1,2"), "");
  EXPECT_PRED2(says, verdict<backwards<false>>("max_pool2d 1,2 kernel_size=1,2"),
               "the fast path has max(x[0,1], x[0,0])");
}

TEST(Teeth, GoingAroundTheLaneTypeIsSeen) {
  EXPECT_PRED2(says, verdict<KERNEL(return (x[0] > 1e30F) ? 0.0F : canonical(in_order(x, w));)>(),
               "outside the lane type");
  EXPECT_PRED2(says, verdict<KERNEL(return bits_of(x[0]) == 7 ? 0.0F : canonical(in_order(x, w));)>(),
               "reads the bits");
}

TEST(Teeth, UnwrittenScratchIsSeen) {
  EXPECT_PRED2(
      says, verdict<KERNEL(const Scratch scratch(1); return canonical(in_order(x, w, {0, 1, 2}, *scratch.data()));)>(),
      "memory that nothing wrote");
}

TEST(Teeth, AWorkersFlagIsRead) {
  struct OnAnotherThread : Executor {
    void run(int count, const std::function<void(int)>& task) override {
      std::thread([&] {
        while (count > 0) task(--count);
      }).join();
    }
  } executor;
  const Replaced replaced("relu 2", [](const operations::Call& c, const Options& options) {
    const auto* const x = static_cast<const float*>(c.inputs[0].data());
    auto* const y = static_cast<float*>(c.outputs[0].data());
    Call(options).parallel_for({.tasks = 2, .workers = 2}, [&](std::int64_t i, float* /*scratch*/) {
      y[i] = x[i] > 1e30F ? 0.0F : canonical(greater_of(0.0F, x[i]));
    });
  });
  EXPECT_THROW(Claim(replaced.subject, Engine::reference).prove(Engine::fast, {.executor = &executor}, 0), Refuted);
}

SlicedFindings in_slices(const char* line, std::int64_t steps) {
  return prove_in_slices(NamedCase(line).subject, {}, {}, steps);
}

TEST(Slices, SettleEveryCell) {
  const SlicedFindings findings = in_slices("conv2d 3,4,9,9 weight=20,4,3,3 bias=20 padding=1", 3000);
  EXPECT_EQ(findings.slices, 60);
  EXPECT_EQ(findings.cells, 3 * 20 * 9 * 9);
  EXPECT_EQ(in_slices("max-pool 1,12,20,20 kernel=3 stride=2 padding=1", 2000).slices, 6);
  EXPECT_EQ(in_slices("weight-grad 2,6,8,8 outputs=6 groups=6 kernel=3", 1300).slices, 3);
}

TEST(Slices, AFaultInTheLastSliceIsFound) {
  const Replaced replaced("linear 2,5 weight=8,5", [](const operations::Call& c, const Options& options) {
    operations::find_operation("linear")->fast(c, options);
    auto* const y = static_cast<float*>(c.outputs[0].data());
    y[15] = canonical(add(y[15], 1e-30F));
  });
  EXPECT_THROW(prove_in_slices(replaced.subject, {}, {}, 10), Refuted);
}

}  // namespace
}  // namespace samebits::symbolic
