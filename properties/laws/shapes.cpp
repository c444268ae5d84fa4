// The claims of kernel_shape.bend, and how its output size relates to tensor_window.bend's.
#include <algorithm>

#include "properties/laws/laws.hpp"
#include "reference/mirrored/conv_shape.hpp"
#include "reference/ops/conv.hpp"
#include "reference/spec/kernel_shape.hpp"
#include "reference/spec/tensor_window.hpp"

namespace samebits::properties {
namespace {

using reference::mirrored::check_conv_buffers;
using reference::mirrored::check_conv_shape;
using reference::mirrored::ConvDimensions;
using reference::mirrored::ConvLengths;
using reference::mirrored::Limits;
using reference::spec::kernel_shape::axis_size;
using reference::spec::tensor_window::out_extent;
namespace Machine = reference::spec::kernel_shape::Machine;

// Of any magnitude up to 2^bits.
std::int64_t draw_magnitude(std::int64_t lowest, std::int64_t bits) {
  return draw(lowest, std::int64_t{1} << draw(0, bits));
}

ConvDimensions draw_dimensions(std::int64_t lowest, std::int64_t bits) {
  const auto next = [&] { return draw_magnitude(lowest, bits); };
  const ConvDimensions d{next(), next(), next(), next(), next(), next(), draw_magnitude(0, bits)};
  note(list_text(Extents{d.input_channels, d.output_channels, d.height, d.width, d.kernel, d.stride, d.padding}));
  return d;
}

// Covers: kernel_shape.supports_packed, kernel_shape.supports_direct, kernel_shape.packed_bounds
PROPERTY(ShapeLaws, PackedImpliesDirect, 2000) {
  const ConvDimensions dimensions = draw_dimensions(0, draw_from({3, 8, 17, 32}));
  const std::int64_t capacity = 7 + draw_magnitude(1, 29);
  const std::int64_t dimension = draw(0, capacity);
  const Limits limits = draw_bool() ? Limits{} : Limits{dimension, capacity, 2 * dimension + draw(0, 9)};
  const reference::mirrored::ConvVerdict verdict = check_conv_shape(dimensions, limits);
  count_kind("packed", verdict.packed);
  count_kind("direct only", verdict.direct && !verdict.packed);
  count_kind("neither", !verdict.direct);
  REQUIRE(!verdict.packed || verdict.direct);
}

// Covers: kernel_shape.axis_size
PROPERTY(ShapeLaws, AxisSizeCountsTheWindowsThatFit, 800) {
  const std::int64_t size = draw(1, 20);
  const std::int64_t padding = draw(0, 4);
  const std::int64_t kernel = draw(1, size + 2 * padding);
  const std::int64_t stride = draw(1, 6);
  std::uint64_t windows = 0;
  for (std::int64_t start = -padding; start + kernel <= size + padding; start += stride) ++windows;
  REQUIRE(axis_size(Nat(size), Nat(kernel), Nat(stride), Nat(padding)) == Nat(windows));
}

bool extents_agree(std::int64_t extent, std::int64_t kernel, std::int64_t stride, std::int64_t padding) {
  return U32::to_nat(out_extent(U32(extent), U32(kernel), U32(stride), U32(padding))) ==
         axis_size(Nat(extent), Nat(kernel), Nat(stride), Nat(padding));
}

// Covers: kernel_shape.axis_size, tensor_window.out_extent
PROPERTY(ShapeLaws, OutExtentEqualsAxisSizeWhileTheKernelFitsAndNothingWraps, 1000) {
  const std::int64_t padded = draw_one_in(10) ? kTwoTo32 - 1 : std::min(draw_magnitude(1, 32), kTwoTo32 - 1);
  const std::int64_t padding = draw(0, padded / 2);
  const std::int64_t kernel = draw_from({std::int64_t{1}, padded, draw(1, padded)});
  count_kind("the largest padded extent", padded == kTwoTo32 - 1);
  count_kind("the kernel just fits", kernel == padded);
  REQUIRE(extents_agree(padded - 2 * padding, kernel, draw_magnitude(1, 31), padding));
}

// Covers: kernel_shape.axis_size, tensor_window.out_extent
TEST(ShapeLaws, OutExtentPartsFromAxisSizeOutsideThat) {
  EXPECT_FALSE(extents_agree(5, 3, 0, 0));  // a zero stride counts as 1 in one, and divides to 0 in the other
  EXPECT_FALSE(extents_agree(5, 6, 1, 0));  // the subtraction wraps in one, and stops at 0 in the other
  EXPECT_FALSE(extents_agree(5, 3, 2, kTwoTo32 / 2));  // the padded extent wraps
  // The one corner where the kernel fits and they still part: a kernel of 0 has 2^32 places.
  EXPECT_FALSE(extents_agree(kTwoTo32 - 1, 0, 1, 0));
  EXPECT_TRUE(extents_agree(kTwoTo32 - 2, 0, 1, 0) && extents_agree(kTwoTo32 - 1, 0, 2, 0));
}

// Covers: kernel_shape.valid, kernel_shape.Dimensions
TEST(ShapeLaws, EachRuleOfValidFlipsAtItsEdge) {
  for (const auto field : {&ConvDimensions::input_channels, &ConvDimensions::output_channels, &ConvDimensions::height,
                           &ConvDimensions::width, &ConvDimensions::kernel, &ConvDimensions::stride}) {
    ConvDimensions dimensions{1, 1, 1, 1, 1, 1, 1};
    EXPECT_TRUE(check_conv_shape(dimensions).valid);
    dimensions.*field = 0;
    EXPECT_FALSE(check_conv_shape(dimensions).valid);
  }
  EXPECT_TRUE(check_conv_shape({1, 1, 3, 3, 7, 1, 2}).valid);
  EXPECT_FALSE(check_conv_shape({1, 1, 2, 3, 7, 1, 2}).valid);
  EXPECT_FALSE(check_conv_shape({1, 1, 3, 2, 7, 1, 2}).valid);

  const ConvDimensions dimensions{2, 5, 7, 11, 3, 1, 0};
  const ConvLengths exact{2 * 7 * 11, 5 * 2 * 3 * 3, 5};
  EXPECT_TRUE(check_conv_buffers(dimensions, exact).valid);
  for (const auto field : {&ConvLengths::input, &ConvLengths::weight, &ConvLengths::bias}) {
    for (const int step : {-1, 1}) {
      ConvLengths lengths = exact;
      lengths.*field += step;
      EXPECT_FALSE(check_conv_buffers(dimensions, lengths).valid);
    }
  }
}

// The shape passes under `limits`, and fails once one of them is lower by 1.
void expect_edge(bool reference::mirrored::ConvVerdict::*check, const ConvDimensions& dimensions,
                 const ConvLengths& lengths, Limits limits, std::int64_t Limits::*limit) {
  SCOPED_TRACE(list_text(Extents{limits.dimension, limits.capacity, limits.coordinate}));
  EXPECT_TRUE(check_conv_buffers(dimensions, lengths, limits).*check);
  --(limits.*limit);
  EXPECT_FALSE(check_conv_buffers(dimensions, lengths, limits).*check);
}

// Covers: kernel_shape.direct_bounds, kernel_shape.supports_direct
TEST(ShapeLaws, EachDirectBoundFlipsAtItsEdge) {
  const auto direct = &reference::mirrored::ConvVerdict::direct;
  for (const auto field :
       {&ConvDimensions::input_channels, &ConvDimensions::output_channels, &ConvDimensions::height,
        &ConvDimensions::width, &ConvDimensions::kernel, &ConvDimensions::stride, &ConvDimensions::padding}) {
    ConvDimensions dimensions;
    dimensions.*field = 10;
    expect_edge(direct, dimensions, {}, {10, 1000, 1000}, &Limits::dimension);
  }
  expect_edge(direct, {}, {100, 1, 1}, {10, 100, 1000}, &Limits::capacity);
  expect_edge(direct, {}, {1, 100, 1}, {10, 100, 1000}, &Limits::capacity);
  expect_edge(direct, {1, 3, 5, 7, 1, 1, 0}, {}, {10, 3 * 5 * 7, 1000}, &Limits::capacity);
  expect_edge(direct, {1, 1, 10, 1, 3, 2, 9}, {}, {10, 1000, 13 * 2 + 3}, &Limits::coordinate);
  expect_edge(direct, {1, 1, 1, 10, 3, 2, 9}, {}, {10, 1000, 13 * 2 + 3}, &Limits::coordinate);
}

// Covers: kernel_shape.packed_bounds, kernel_shape.supports_packed
TEST(ShapeLaws, EachPackedBoundFlipsAtItsEdgeWithPositionsRoundedUpToEight) {
  const auto packed = &reference::mirrored::ConvVerdict::packed;
  expect_edge(packed, {5, 1, 5, 5, 3, 1, 0}, {}, {10, 16 * 5 * 3 * 3, 1000}, &Limits::capacity);  // 9 positions
  expect_edge(packed, {1, 7, 3, 3, 1, 1, 0}, {}, {10, 16 * 7, 1000}, &Limits::capacity);
  expect_edge(packed, {1, 7, 2, 4, 1, 1, 0}, {}, {10, 8 * 7, 1000}, &Limits::capacity);  // 8 positions
}

// Covers: kernel_shape.valid, kernel_shape.packed_bounds
TEST(ShapeLaws, AProductThatPassesTwoToTheSixtyFourDoesNotComeBackSmall) {
  constexpr std::int64_t kTwoTo16 = 1 << 16;
  EXPECT_FALSE(check_conv_buffers({kTwoTo32, 1, kTwoTo16, kTwoTo16, 1, 1, 0}, {0, kTwoTo32, 1}).valid);
  // 8 padded positions * 2^29 channels * 2^32 taps.
  const auto verdict =
      check_conv_buffers({1 << 29, 1, kTwoTo16, kTwoTo16, kTwoTo16, 1, 0}, {}, reference::mirrored::kWidestLimits);
  EXPECT_TRUE(verdict.direct);
  EXPECT_FALSE(verdict.packed);
}

TEST(ShapeLaws, LimitsExistOnlyWithTheirFacts) {
  const auto exist = [](std::uint32_t dimension, std::uint32_t capacity, std::uint32_t coordinate, std::uint32_t half) {
    return Machine::make(U32(dimension), U32(capacity), U32(coordinate), U32(half)).has_value();
  };
  EXPECT_TRUE(exist(8, 8, 16, 16) && exist(1U << 30, 1U << 30, 1U << 31, 1U << 31));
  EXPECT_FALSE(exist(17, 16, 34, 32) || exist(7, 7, 16, 14) || exist(16, 16, 31, 32) || exist(16, 16, 32, 33));
  EXPECT_FALSE(exist(1, (1U << 30) + 1, 2, (1U << 31) + 2) || exist(1, 16, (1U << 31) + 1, 32));
  const Machine::Limits defaults = Machine::defaults();
  EXPECT_EQ(defaults.dimension.bits, Limits().dimension);
  EXPECT_EQ(defaults.capacity.bits, Limits().capacity);
  EXPECT_EQ(defaults.coordinate.bits, Limits().coordinate);
}

// The convolution states its bounds again, per axis and per group. This ties that statement to the mirror.
// Covers: kernel_shape.valid, kernel_shape.supports_direct, kernel_shape.axis_size
PROPERTY(ShapeLaws, ASquareConvolutionIsAdmittedExactlyWhenValidAndDirect, 3000) {
  const ConvDimensions d = draw_dimensions(draw_one_in(8) ? 0 : 1, draw_from({4, 12, 20, 31}));
  const reference::mirrored::ConvVerdict verdict = check_conv_shape(d, reference::mirrored::kWidestLimits);
  count_kind("admitted", verdict.valid && verdict.direct);
  count_kind("invalid", !verdict.valid);
  count_kind("valid but too large", verdict.valid && !verdict.direct);
  Extents shape;
  const bool rejected = throws<reference::Rejected>([&] {
    shape = reference::conv2d_shape({d.input_channels, d.height, d.width},
                                    {d.output_channels, d.input_channels, d.kernel, d.kernel},
                                    reference::square_window(d.kernel, d.stride, d.padding));
  });
  REQUIRE(rejected != (verdict.valid && verdict.direct));
  if (!rejected) REQUIRE(shape == Extents{d.output_channels, verdict.output_height, verdict.output_width});
}

}  // namespace
}  // namespace samebits::properties
