// Callers whose buffers lie badly, or whose memory runs out.

#include <atomic>
#include <cstdlib>
#include <future>
#include <list>
#include <new>

#include "properties/callers/samples.hpp"

namespace {

// Counts down on this thread; the allocation that finds 0 fails.
thread_local std::int64_t allocations_until_failure = -1;

}  // namespace

// ThreadSanitizer's runtime does not let a program replace these.
#ifndef SAMEBITS_THREAD_SANITIZER
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  void* memory = nullptr;
  if (allocations_until_failure-- == 0) return nullptr;
  return posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) == 0 ? memory : nullptr;
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* memory = operator new(bytes, alignment, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
constexpr std::align_val_t kUsualAlignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};
void* operator new(std::size_t bytes) { return operator new(bytes, kUsualAlignment); }
void* operator new(std::size_t bytes, const std::nothrow_t& tag) noexcept {
  return operator new(bytes, kUsualAlignment, tag);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
#endif

namespace samebits::properties {
namespace {

std::vector<float> values_of(const Tensor& tensor) { return {tensor.values().begin(), tensor.values().end()}; }

TEST(Callers, BuffersThatAreUnalignedOrTouchAnUnmappedPage) {
  for (const Sample& sample : samples()) {
    for (const Placement placement : {Placement::at_end, Placement::at_start, Placement::odd}) {
      std::list<GuardedInput<float>> guarded;
      Inputs inputs;
      for (const Tensor& tensor : sample.tensors) {
        inputs.push_back(guarded.emplace_back(tensor.shape(), values_of(tensor), placement).view());
      }
      GuardedOutput output(sample.expected.shape(), placement);
      for (const Isa isa : {Isa::portable, Isa::avx2, Isa::avx512}) {
        if (!is_supported(isa)) continue;
        output.poison();
        sample.run(inputs, output.view(), {.threads = 3, .isa = isa});
        require_same_bits(output.view().values(), sample.expected.values(), sample.name);
        output.require_slack_untouched();
      }
    }
  }
}

TEST(Callers, AnOutputThatOverlapsAnInputByOneElementIsRefusedAndOneBesideItIsNot) {
  for (const Sample& sample : samples()) {
    for (std::size_t which = 0; which < sample.tensors.size(); ++which) {
      const Tensor& input = sample.tensors[which];
      const std::int64_t output_size = sample.expected.size();
      std::vector<float> memory(input.size() + 2 * output_size);
      std::ranges::copy(input.values(), memory.begin() + output_size);
      const std::vector<float> before = memory;
      Inputs inputs = sample.inputs();
      inputs[which] = ConstView(memory.data() + output_size, input.shape());
      const auto output_at = [&](std::int64_t first) { return View(memory.data() + first, sample.expected.shape()); };

      for (const std::int64_t first : {std::int64_t{1}, output_size + input.size() - 1}) {
        require_error(ErrorCode::overlap, [&] { sample.run(inputs, output_at(first), {}); });
        require_same_bits(memory, before, sample.name);
      }
      for (const std::int64_t first : {std::int64_t{0}, output_size + input.size()}) {
        sample.run(inputs, output_at(first), {});
        require_same_bits(output_at(first).values(), sample.expected.values(), sample.name);
      }
    }
  }
}

#ifndef SAMEBITS_THREAD_SANITIZER
enum class Ending { no_failure, recovered, refused };

Ending call_with_failing_allocation(const Sample& sample, int threads, std::int64_t allocation) {
  const Inputs inputs = sample.inputs();
  const Tensor untouched(sample.expected.shape(), 123.0F);
  Tensor output = untouched;
  allocations_until_failure = allocation;
  try {
    sample.run(inputs, output, {.threads = threads});
  } catch (const Error& error) {
    REQUIRE(error.code() == ErrorCode::out_of_memory);
    require_same_bits(output.values(), untouched.values(), sample.name + ", refused,");
    sample.require_usual_bits({.threads = threads});
    return Ending::refused;
  }
  const bool failed = std::exchange(allocations_until_failure, -1) < 0;
  require_same_bits(output.values(), sample.expected.values(), sample.name);
  return failed ? Ending::recovered : Ending::no_failure;
}

TEST(Callers, EachAllocationThatFailsGivesTheResultOrAnErrorAndAnUntouchedOutput) {
  int refusals = 0;
  for (const Sample& sample : samples()) {
    for (const int threads : {1, 3}) {
      Ending ending = Ending::refused;
      for (std::int64_t allocation = 0; ending != Ending::no_failure; ++allocation) {
        // A new thread has kept no working memory from earlier calls.
        ending =
            std::async(std::launch::async, call_with_failing_allocation, std::cref(sample), threads, allocation).get();
        refusals += ending == Ending::refused ? 1 : 0;
      }
    }
  }
  EXPECT_GE(refusals, std::ssize(samples()));
}
#endif

}  // namespace
}  // namespace samebits::properties
