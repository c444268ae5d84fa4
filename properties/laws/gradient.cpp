// The claims of kernel_parameter_gradient.bend, and of the grouped traversal that it imports.
#include <algorithm>
#include <array>
#include <functional>
#include <variant>

#include "properties/laws/laws.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/spec/kernel_parameter_gradient.hpp"

namespace samebits::properties {
namespace {

using namespace reference::spec::kernel_parameter_gradient;

struct Sizes {
  std::int64_t images = draw(0, 7);
  std::int64_t outputs = draw(1, 3);
  std::int64_t rows = draw(1, 5);
  std::int64_t columns = draw(1, 6);
  std::int64_t group = draw(1, 14);

  std::int64_t plane() const { return rows * columns; }
  List<Grouped::Range> ranges() const { return Grouped::ranges(Nat(rows), Nat(columns), Nat(group)); }

  // The fields that the traversal must ignore hold 99.
  Work<Nat> work() const {
    const Nat unused(99);
    return {Nat(images), unused, Nat(outputs), unused,       unused,    unused,
            unused,      unused, Nat(rows),    Nat(columns), Nat(group)};
  }
};

// Supplies term(image, position), and writes down each request as image, element, position.
struct Recorder {
  std::function<float(std::int64_t, std::int64_t)> term;
  std::vector<std::array<std::uint64_t, 3>> requests;
};

std::pair<Recorder, F32> record(Recorder reader, const Context<Nat>& context, const Nat& position) {
  reader.requests.push_back({context.image.to_uint64(), context.element.to_uint64(), position.to_uint64()});
  const F32 term(reader.term(context.image.to_uint64(), position.to_uint64()));
  return {std::move(reader), term};
}

// In the pair tree of `count` values, the smallest subtree that holds values i and j is an aligned block of 2^k.
std::pair<std::int64_t, std::int64_t> common_block(std::int64_t i, std::int64_t j, std::int64_t count) {
  std::int64_t size = 1;
  while (i / size != j / size) size *= 2;
  return {i / size * size, std::min(i / size * size + size, count)};
}

// How many terms have been added up when terms a < b first meet, by the stated shape of the tree.
std::int64_t terms_at_meeting(const Sizes& sizes, std::int64_t a, std::int64_t b) {
  const std::int64_t plane = sizes.plane();
  if (a / plane != b / plane) {
    const auto [first, end] = common_block(a / plane, b / plane, sizes.images);
    return (end - first) * plane;
  }
  std::vector<std::int64_t> starts;
  for (const Grouped::Range& range : sizes.ranges().to_vector()) starts.push_back(range.first.to_uint64());
  const auto run_of = [&](std::int64_t term) {
    return std::upper_bound(starts.begin(), starts.end(), term % plane) - starts.begin() - 1;
  };
  if (run_of(a) == run_of(b)) return b % plane - starts[run_of(a)] + 1;
  const auto [first, end] = common_block(run_of(a), run_of(b), std::ssize(starts));
  return (end == std::ssize(starts) ? plane : starts[end]) - starts[first];
}

// Covers: kernel_parameter_gradient.bias
PROPERTY(GradientLaws, RangesCoverEachPositionOnceInOrder, 1200) {
  const std::uint64_t height = draw(0, 9);
  const std::uint64_t width = draw(0, 9);
  const std::uint64_t group = draw(1, 30);
  count_kind("pieces of rows, the last shorter", height > 0 && group < width && width % group != 0);
  count_kind("whole rows, the last run shorter", width > 0 && group >= width && height % (group / width) != 0);
  count_kind("group equal to the width", height > 1 && group == width);
  count_kind("empty plane", height * width == 0);
  std::uint64_t next = 0;
  for (const Grouped::Range& range : Grouped::ranges(Nat(height), Nat(width), Nat(group)).to_vector()) {
    REQUIRE(next < height * width && range.first == Nat(next));
    const std::uint64_t longest = group < width ? group : group - group % width;
    const std::uint64_t room = group < width ? width - next % width : height * width - next;
    REQUIRE(range.count == Nat(std::min(longest, room)));
    next += range.count.to_uint64();
  }
  REQUIRE(next == height * width);
  REQUIRE(Grouped::ranges(Nat(height), Nat(width), Nat(0)).is_nil());
}

// Covers: kernel_parameter_gradient.written, kernel_parameter_gradient.element, kernel_parameter_gradient.Context
// Covers: kernel_parameter_gradient.image_values, kernel_parameter_gradient.Work
PROPERTY(GradientLaws, EachTermIsReadOnceByElementThenImageThenPosition, 400) {
  const Sizes sizes;
  const std::uint64_t first = draw(0, 5);
  const Recorder ones{[](std::int64_t, std::int64_t) { return 1.0F; }, {}};
  const Recorder reader = written(&record, Nat(sizes.outputs), Nat(first), U32(0), sizes.work(), sizes.ranges(), ones,
                                  Storage::filled(F32(0), U32(sizes.outputs)))
                              .first;
  std::vector<std::array<std::uint64_t, 3>> expected;
  for (std::uint64_t element = first; element < first + sizes.outputs; ++element) {
    for (std::int64_t term = 0; term < sizes.images * sizes.plane(); ++term) {
      expected.push_back({std::uint64_t(term / sizes.plane()), element, std::uint64_t(term % sizes.plane())});
    }
  }
  REQUIRE(reader.requests == expected);
}

// A huge term and its negation absorb every 1 that is added before they meet and cancel. The result therefore counts
// the terms outside the smallest subtree that holds both, and these counts determine the tree.
// Covers: kernel_parameter_gradient.element, kernel_parameter_gradient.image_values
// Covers: kernel_parameter_gradient.image_tail
PROPERTY(GradientLaws, TheTreeIsRunsThenPairsOfRunsThenPairsOfImages, 500) {
  const Sizes sizes{draw(1, 11), 1, draw(1, 5), draw(2, 7)};
  const std::int64_t count = sizes.images * sizes.plane();
  const std::int64_t a = draw(0, count - 2);
  const std::int64_t b = draw(a + 1, draw_bool() ? std::min(a + 9, count - 1) : count - 1);
  const auto term = [&](std::int64_t image, std::int64_t position) {
    const std::int64_t place = image * sizes.plane() + position;
    return place == a ? 0x1p60F : place == b ? -0x1p60F : 1.0F;
  };
  const std::int64_t absorbed = terms_at_meeting(sizes, a, b);
  count_kind("meet across images", absorbed > sizes.plane());
  count_kind("meet across runs", absorbed > sizes.group && absorbed <= sizes.plane());
  count_kind("meet within a run", absorbed < std::min(sizes.group, sizes.columns));
  const F32 total = element(&record, sizes.work(), Nat(0), sizes.ranges(), Recorder{term, {}}).second;
  require_same_bits(total.value, static_cast<float>(count - absorbed));
}

// Covers: kernel_parameter_gradient.element
TEST(GradientLaws, RunsStartFromPositiveZeroButThePairTreeAddsNothingOfItsOwn) {
  const Sizes sizes{3, 1, 2, 2, 1};
  const Recorder negative_zeros{[](std::int64_t, std::int64_t) { return -0.0F; }, {}};
  EXPECT_TRUE(element(&record, sizes.work(), Nat(0), sizes.ranges(), negative_zeros).second == F32(0.0F));
  EXPECT_TRUE(Grouped::pair_tree({}) == F32(0.0F));
  EXPECT_TRUE(Grouped::pair_tree({F32(-0.0F)}) == F32(-0.0F));
  EXPECT_TRUE(Grouped::pair_tree(std::vector(5, F32(-0.0F))) == F32(-0.0F));
}

// Covers: kernel_parameter_gradient.stored, kernel_parameter_gradient.written
PROPERTY(GradientLaws, OutputsAreWrittenAtConsecutivePositionsThatWrap, 400) {
  const Sizes sizes{1, draw(0, 6), 1, 1, 1};
  const U32 start(draw_bool() ? draw(0, 8) : kTwoTo32 - draw(1, 3));
  const auto index_of = [](std::monostate reader, const Context<Nat>& context, const Nat&) {
    return std::pair(reader, F32(context.element.to_uint64()));
  };
  const Storage::Buffer<F32> result = written(index_of, Nat(sizes.outputs), Nat(10), start, sizes.work(),
                                              sizes.ranges(), std::monostate(), Storage::filled(F32(-1), U32(5)))
                                          .second;
  std::vector<float> expected(8, -1);
  for (std::int64_t i = 0; i < sizes.outputs; ++i) expected[(start.bits + i) % 8] = 10 + i;
  count_kind("wraps", start.bits + sizes.outputs > 8);
  REQUIRE(result.length == U32(5) && result.array == to_array(expected));
}

// Covers: kernel_parameter_gradient.bias, kernel_parameter_gradient.bias_at, kernel_parameter_gradient.bias_address
PROPERTY(GradientLaws, BiasSumsEachChannelAndHandsBackItsReader, 600) {
  const Sizes sizes;
  const std::vector<float> dy = draw_values(sizes.images * sizes.outputs * sizes.plane());
  count_kind("no images", sizes.images == 0);
  const auto [reader, result] = bias(sizes.work(), to_array(dy), Storage::filled(F32(7), U32(sizes.outputs)));
  REQUIRE(reader == to_array(dy));
  for (std::int64_t channel = 0; channel < sizes.outputs; ++channel) {
    const auto term = [&](std::int64_t image, std::int64_t position) {
      return dy[(image * sizes.outputs + channel) * sizes.plane() + position];
    };
    require_same_sum(result.cells()[channel],
                     element(&record, sizes.work(), Nat(0), sizes.ranges(), Recorder{term, {}}).second);
  }
}

// Covers: kernel_parameter_gradient.bias_address
TEST(GradientLaws, BiasAddressWrapsAtTwoToTheThirtyTwo) {
  const Work<Nat> work = Sizes{5, 1024, 1024, 1024, 1}.work();
  EXPECT_TRUE(bias_address<Nat>({work, Nat(3), Nat(1023)}, Nat(1024 * 1024 - 1)) == U32(0xffffffff));
  EXPECT_TRUE(bias_address<Nat>({work, Nat(4), Nat(0)}, Nat(6)) == U32(6));
}

// Covers: kernel_parameter_gradient.image_values
TEST(LargeLaws, TheBiasGradientFinishesTwoToTheTwentyImagesOnTheDefaultStack) {
  const reference::Tensor dy{{1 << 20, 1, 1, 1}, std::vector<float>(1 << 20, 0.1F)};
  require_same_bits(reference::mirrored::conv2d_bias_grad(dy).values.at(0),
                    0.1F * 0x1p20F);  // each level doubles exactly
}

}  // namespace
}  // namespace samebits::properties
