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

using operations::element_bytes;

TEST(Callers, BuffersThatAreUnalignedOrTouchAnUnmappedPage) {
  for (const Sample& sample : samples()) {
    for (const Placement placement : {Placement::at_end, Placement::at_start, Placement::odd}) {
      std::list<GuardedBytes> inputs, outputs;
      const auto guarded = [&](std::list<GuardedBytes>& list, const auto& like) {
        GuardedBytes& memory = list.emplace_back(like.bytes().size(), placement, element_bytes(like.type()));
        return AnyView(like.type(), memory.data(), like.shape());
      };
      Call call = sample.source.call;
      const std::vector<AnyTensor> usual_outputs = call.allocate_outputs();
      for (AnyConstView& input : call.inputs) {
        if (!input) continue;
        const AnyView copy = guarded(inputs, input);
        copy_elements(input, copy);
        inputs.back().make_read_only();
        input = AnyConstView(copy.type(), copy.data(), copy.shape());
      }
      for (AnyView& output : call.outputs) {
        if (output) output = guarded(outputs, output);
      }
      for (const Isa isa : supported_isas()) {
        for (GuardedBytes& output : outputs) output.poison();
        call.restore_updated();
        sample.run(call, {.threads = 3, .isa = isa});
        sample.require_expected(call);
        for (const GuardedBytes& output : outputs) output.require_slack_untouched();
      }
    }
  }
}

// Puts one input in the middle of a buffer, and one output on either side of it.
void require_only_overlap_refused(const Sample& sample, std::size_t input_slot, std::size_t output_slot) {
  Call call = sample.source.call;
  const std::vector<AnyTensor> usual_outputs = call.allocate_outputs();
  const AnyConstView input = call.inputs[input_slot];
  const AnyView output = call.outputs[output_slot];
  const std::int64_t step = element_bytes(output.type()), output_bytes = std::ssize(output.bytes());
  const auto rounded_up = [](std::int64_t bytes, std::int64_t unit) { return (bytes + unit - 1) / unit * unit; };
  const std::int64_t begin = rounded_up(output_bytes, 8), end = rounded_up(begin + std::ssize(input.bytes()), step);
  std::string memory(std::max<std::int64_t>(end + output_bytes, 64), '\0');  // Long enough to be on the heap, aligned.
  copy_elements(input, AnyView(input.type(), &memory[begin], input.shape()));
  call.inputs[input_slot].assign(input.type(), &memory[begin], input.shape());
  const std::string before = memory;

  for (const std::int64_t first : {begin - output_bytes + step, end - step}) {
    call.outputs[output_slot].assign(output.type(), &memory[first], output.shape());
    require_error(ErrorCode::overlap, [&] { sample.run(call, {}); });
    REQUIRE(memory == before);
  }
  for (const std::int64_t first : {begin - output_bytes, end}) {
    call.outputs[output_slot].assign(output.type(), &memory[first], output.shape());
    call.restore_updated();
    sample.run(call, {});
    sample.require_expected(call);
  }
}

TEST(Callers, AnOutputThatOverlapsAnInputByOneElementIsRefusedAndOneBesideItIsNot) {
  for (const Sample& sample : samples()) {
    if (sample.source.form != nullptr) continue;  // A form reads copies.
    SCOPED_TRACE(sample.name);
    const Call& call = sample.source.call;
    const operations::Operation& row = call.operation();
    for (std::size_t input = 0; input < row.inputs.size(); ++input) {
      const auto updates_it = [&](const auto& output) { return output.info->updates == row.inputs[input]; };
      if (!call.inputs[input] || std::ranges::any_of(row.outputs, updates_it)) continue;
      for (std::size_t output = 0; output < row.outputs.size(); ++output) {
        if (call.produces(output)) {
          EXPECT_NO_THROW(require_only_overlap_refused(sample, input, output));
        }
      }
    }
  }
}

#ifndef SAMEBITS_THREAD_SANITIZER
enum class Ending { no_failure, recovered, refused };

Ending call_with_failing_allocation(const Sample& sample, int threads, std::int64_t allocation) {
  Call call = sample.source.call, spare = call;
  const std::vector<AnyTensor> outputs = call.allocate_outputs(), untouched = spare.allocate_outputs();
  allocations_until_failure = allocation;
  try {
    sample.run(call, {.threads = threads});
  } catch (const Error& error) {
    REQUIRE(error.code() == ErrorCode::out_of_memory);
    require_outputs(call, untouched, sample.name + ", refused,");
    sample.require_usual_bits({.threads = threads});
    return Ending::refused;
  }
  const bool failed = std::exchange(allocations_until_failure, -1) < 0;
  sample.require_expected(call);
  return failed ? Ending::recovered : Ending::no_failure;
}

TEST(Callers, EachAllocationThatFailsGivesTheResultOrAnErrorAndAnUntouchedOutput) {
  int refusals = 0;
  for (const Sample& sample : samples()) {
    if (sample.source.form != nullptr) continue;  // Preparing a form is the caller's own work.
    // The generic pooling allocates its caller's elements as it goes, and promises no untouched output.
    if (sample.source.call.operation().name == "pool2d") continue;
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
  EXPECT_GE(refusals, std::ssize(operations::table()));
}

TEST(Callers, TheTableAllocatesNothingToDescribeACall) {
  for (const Sample& sample : samples()) {
    allocations_until_failure = 1000;
    const Call call = sample.source.call;
    for (std::size_t output = 0; output < call.operation().outputs.size(); ++output) {
      if (call.produces(output)) call.output_shape(output);
    }
    EXPECT_EQ(std::exchange(allocations_until_failure, -1), 1000) << sample.name;
  }
}
#endif

}  // namespace
}  // namespace samebits::properties
