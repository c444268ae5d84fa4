#include <malloc.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <thread>

#include "properties/equivalence/conv/layers.hpp"
#include "reference/mirrored/conv_shape.hpp"
#include "samebits/conv.hpp"
#include "samebits/conv_check.hpp"
#include "samebits/gradient.hpp"
#include "samebits/pool.hpp"

namespace samebits::properties {
namespace {

Tensor tensor_of(const Shape& shape, const std::vector<float>& values) { return Tensor(ConstView(values, shape)); }
Tensor drawn(const Shape& shape, ValueKind kind) { return tensor_of(shape, draw_values(kind, element_count(shape))); }

ConstView image_of(const Tensor& batch, std::int64_t image) {
  const Shape shape{batch.shape()[1], batch.shape()[2], batch.shape()[3]};
  return {batch.data() + image * element_count(shape), shape};
}

PROPERTY(ConvLaws, AnImageAloneEqualsThatImageInABatch, 60) {
  Layer layer = draw_layer(60'000);
  layer.images = draw(2, 20);
  const Tensor x = drawn(layer.input_shape(), ValueKind::normal);
  const Tensor w = drawn(layer.weight_shape(), draw_from({ValueKind::normal, ValueKind::rare_specials}));
  const Tensor bias = drawn(layer.bias_shape(), ValueKind::normal);
  const Tensor dy = drawn(layer.output_shape(), ValueKind::wide_range);
  const Tensor y = conv2d(x, w, bias, layer.window);
  const Tensor dx = conv2d_input_grad(dy, w, layer.plane, layer.window);
  const std::int64_t image = draw(0, layer.images - 1);
  for_every_variant([&](const Options& options) {
    require_same_bits(conv2d(image_of(x, image), w, bias, layer.window, options).values(), image_of(y, image).values());
    require_same_bits(conv2d_input_grad(image_of(dy, image), w, layer.plane, layer.window, options).values(),
                      image_of(dx, image).values());
  });
}

double dot(const Tensor& a, const Tensor& b) {
  return std::inner_product(a.data(), a.data() + a.size(), b.data(), 0.0);
}

PROPERTY(ConvLaws, TheInputGradientIsTheAdjointOnSmallIntegers, 150) {
  const Layer layer = draw_layer(200'000);
  const Tensor x = drawn(layer.input_shape(), ValueKind::small_integers);
  const Tensor w = drawn(layer.weight_shape(), ValueKind::small_integers);
  const Tensor dy = drawn(layer.output_shape(), ValueKind::small_integers);
  const double forward = dot(conv2d(x, w, std::nullopt, layer.window), dy);
  REQUIRE(forward == dot(x, conv2d_input_grad(dy, w, layer.plane, layer.window)));
  count_kind("a product that is not 0", forward != 0);
}

PROPERTY(ConvLaws, TheLinearInputGradientIsTheAdjointOnSmallIntegers, 60) {
  const std::int64_t rows = draw(1, 12);
  const Tensor w = drawn({draw(1, 90), draw(1, 300)}, ValueKind::small_integers);
  const Tensor x = drawn({rows, w.shape()[1]}, ValueKind::small_integers);
  const Tensor dy = drawn({rows, w.shape()[0]}, ValueKind::small_integers);
  REQUIRE(dot(linear(x, w), dy) == dot(x, linear_input_grad(dy, w)));
}

// Padding makes the result too large for `supports_packed`. With less of it, the same rows take the packed route.
// Covers: kernel_shape.supports_packed
TEST(ConvLaws, PastThePackedBoundTheDirectRouteGivesThePackedRoutesBits) {
  const ConvDimensions large{16, 16, 20, 20, 15, 1, 271};
  ASSERT_TRUE(check_conv(large, kWidestLimits).direct);
  ASSERT_FALSE(check_conv(large, kWidestLimits).packed);
  const Tensor x = tensor_of({16, 20, 20}, make_values(ValueKind::normal, 16 * 20 * 20, 1));
  const Tensor w = tensor_of({16, 16, 15, 15}, make_values(ValueKind::normal, 16 * 16 * 15 * 15, 2));
  Trace direct;
  Trace packed;
  const Tensor whole = conv2d(x, w, std::nullopt, {.padding = 271}, {.trace = &direct});
  const Tensor slice = conv2d(x, w, std::nullopt, {.padding = {14, 271}}, {.trace = &packed});
  EXPECT_TRUE(ran(direct, "conv_direct") && !ran(direct, "conv_packed"));
  EXPECT_TRUE(ran(packed, "conv_packed"));
  const std::int64_t slice_cells = slice.size() / 16;
  for (std::int64_t channel = 0; channel < 16; ++channel) {
    const std::int64_t first = channel * (whole.size() / 16) + (271 - 14) * whole.shape()[2];
    require_same_bits(whole.values().subspan(first, slice_cells),
                      slice.values().subspan(channel * slice_cells, slice_cells));
  }
}

// In lanes of cells, of channels and of few rows.
TEST(ConvCases, AProductIsRoundedBeforeItIsAdded) {
  const float a = 1 + 0x1p-12F;
  for (const auto& [outputs, cells] : {std::pair{1, 1}, {1, 40}, {32, 1}, {32, 13}}) {
    Tensor x({1, 2, 1, cells}, a);
    std::fill_n(x.data(), cells, -1.0F);
    Tensor w({outputs, 2, 1, 1}, a);
    for (int output = 0; output < outputs; ++output) w.data()[2 * output] = 1;
    const std::vector<float> expected(outputs * cells, 0x1p-11F);
    for_every_variant(
        [&](const Options& options) { require_same_bits(conv2d(x, w, std::nullopt, {}, options).values(), expected); });
  }
}

TEST(ConvCases, AnInfiniteWeightOverThePaddingGivesNanAtEveryBatchSize) {
  const float nan = std::bit_cast<float>(0x7fc00000);
  const std::vector<float> plane{nan, nan, nan, nan, INFINITY, INFINITY, nan, INFINITY, INFINITY};
  for (const std::int64_t outputs : {1, 16}) {
    Tensor w({outputs, 1, 3, 3}, 1);
    for (std::int64_t output = 0; output < outputs; ++output) w.data()[9 * output] = INFINITY;
    for (const std::int64_t images : {1, 2, 7, 700}) {
      for_every_variant([&](const Options& options) {
        const Tensor y = conv2d(Tensor({images, 1, 3, 3}, 1), w, std::nullopt, {.padding = 1}, options);
        for (std::int64_t at = 0; at < y.size(); at += 9) require_same_bits(y.values().subspan(at, 9), plane);
      });
    }
  }
}

TEST(ConvCases, AWholeLayer) {
  Tensor x({1, 4, 4});
  std::iota(x.data(), x.data() + 16, 1.0F);
  const Tensor y = conv2d(x, Tensor({1, 1, 3, 3}, 1), std::nullopt, {.padding = 1});
  require_same_bits(max_pool2d(y, {{.kernel = 2}}).values(), std::vector<float>{54, 63, 90, 99});
}

TEST(ConvCases, ASumStartsAtPositiveZero) {
  require_same_bits(conv2d(Tensor({1, 1, 1}, -0.0F), Tensor({1, 1, 1, 1}, 1), Tensor({1}, -0.0F)).data()[0], 0.0F);
}

// Every product underflows to -0.0, which a fused chain keeps and a bias of -0.0 would not mend.
TEST(ConvCases, AFusedZeroIsPositiveBeforeTheBias) {
  for (const std::int64_t outputs : {1, 20}) {
    const Tensor x({4, 6, 6}, -1e-30F), w({outputs, 4, 3, 3}, 1e-30F), bias({outputs}, -0.0F);
    for_every_variant([&](const Options& options) {
      require_same_bits(conv2d(x, w, bias, {}, Fused::yes, options).values(), std::vector<float>(outputs * 4 * 4));
    });
  }
}

TEST(ConvErrors, NameTheArgumentItsValueAndTheRule) {
  const auto shape_error = [](ErrorCode code, const Shape& input, const Shape& weight, const ConvWindow& window) {
    return require_error(code, [&] { conv2d_shape(input, weight, window); });
  };
  EXPECT_EQ(shape_error(ErrorCode::invalid_argument, {1, 4, 4}, {1, 1, 3, 3}, {.stride = 2, .dilation = 2}),
            "the kernel's span along the height is 5; it must be at most the padded height, 4");
  EXPECT_EQ(shape_error(ErrorCode::limit_exceeded, {1, 8, 8}, {1, 1, 3, 3}, {.stride = 3, .padding = kMaxWindowValue}),
            "for one image and one group, padding along the height is 2147483647; it must be at most the dimension "
            "limit, 1073741824");
  EXPECT_EQ(shape_error(ErrorCode::shape_mismatch, {3, 4, 4}, {2, 2, 1, 1}, {}),
            "input has 3 channels; weight of shape [2, 2, 1, 1] with groups 1 needs 2");
  EXPECT_EQ(require_error(ErrorCode::invalid_argument, [] { same_padding(3, {.stride = 2}); }),
            "stride is [2, 2]; it must be 1 when padding is 'same'");
  require_error(ErrorCode::limit_exceeded, [] { same_padding(3, {.dilation = INT64_MAX}); });

  Tensor x({2, 4, 4});
  const Tensor w({2, 2, 1, 1});
  EXPECT_EQ(require_error(ErrorCode::shape_mismatch, [&] { conv2d(x, w, Tensor({3})); }),
            "bias has shape [3]; weight of shape [2, 2, 1, 1] needs [2]");
  EXPECT_EQ(require_error(ErrorCode::shape_mismatch, [&] { conv2d(x, PackedWeights(w, 2)); }),
            "groups is 1; the weights were packed for 2");
  require_error(ErrorCode::invalid_argument, [&] { PackedWeights(w, 3); });
  require_error(ErrorCode::invalid_argument, [&] { PackedWeights(Tensor({4, 4}), 2); });
  require_error(ErrorCode::invalid_argument, [&] { conv2d(x, PackedWeights(Tensor({2, 2}))); });
  require_error(ErrorCode::overlap, [&] { conv2d(x, w, std::nullopt, {}, x); });
  require_error(ErrorCode::overlap, [&] { conv2d_input_grad(x, w, {}, x); });
}

TEST(LinearErrors, SpeakOfTheLayersOwnArguments) {
  const auto message = [](ErrorCode code, Shape (*rule)(const Shape&, const Shape&), const Shape& a, const Shape& b) {
    return require_error(code, [&] { rule(a, b); });
  };
  constexpr std::int64_t kHuge = 1 << 20;
  using enum ErrorCode;
  EXPECT_EQ(message(shape_mismatch, linear_shape, {7, 5, 3}, {2, 4}),
            "input has shape [7, 5, 3]; weight of shape [2, 4] needs 4 columns");
  EXPECT_EQ(message(invalid_argument, linear_shape, {}, {2, 4}),
            "input has shape []; a linear layer needs at least one axis");
  EXPECT_EQ(message(invalid_argument, linear_shape, {3, 0}, {2, 0}),
            "weight has shape [2, 0]; it must be [outputs, inputs], with no extent of 0");
  EXPECT_EQ(message(limit_exceeded, linear_shape, {kHuge}, {kHuge, kHuge}),
            "weight has shape [1048576, 1048576]; it may hold at most 2^30 elements");
  EXPECT_EQ(message(limit_exceeded, linear_shape, {kHuge, kHuge, 1}, {2, 1}),
            "the result has shape [1048576, 1048576, 2]; its extents may multiply to at most 2^40");
  EXPECT_EQ(message(shape_mismatch, linear_input_grad_shape, {3}, {2, 4}),
            "dy has shape [3]; weight of shape [2, 4] needs 2 columns");
  EXPECT_EQ(message(shape_mismatch, linear_weight_grad_shape, {2, 3, 4}, {3, 2, 5}),
            "dy has shape [3, 2, 5]; it must have the leading axes of input of shape [2, 3, 4]");
  EXPECT_EQ(message(invalid_argument, linear_weight_grad_shape, {2, 0}, {2, 5}),
            "input has shape [2, 0] and dy [2, 5]; a linear layer needs at least one input and one output");
  EXPECT_EQ(message(limit_exceeded, linear_weight_grad_shape, {kHuge}, {kHuge}),
            "input has shape [1048576] and dy [1048576]; their weight of shape [1048576, 1048576] may hold at most "
            "2^30 elements");
  const Tensor empty({2, 0});
  EXPECT_EQ(require_error(invalid_argument, [&] { PackedWeights{empty}; }),
            "weight has shape [2, 0]; it must be [outputs, inputs], with no extent of 0");
}

#ifdef __GLIBC__
// Reads the allocator's count while the workers' scratch is alive.
class MemoryProbe : public Executor {
 public:
  static std::int64_t allocated() { return static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); }
  void run(int count, const std::function<void(int)>& task) override {
    bytes_per_worker = (allocated() - before_) / count;
    task(0);
  }
  std::int64_t bytes_per_worker = 0;

 private:
  std::int64_t before_ = allocated();
};

TEST(ConvLaws, ScratchStaysWithinTwoMebibytesPerWorker) {
  const Tensor counted({1 << 16});
  if (MemoryProbe::allocated() < counted.size()) GTEST_SKIP() << "this allocator keeps no count";
  for (const Layer& layer : {Layer{600, 16, 16, 8, 3, {.padding = 1}}, Layer{1, 16, 16, {300, 400}, 3, {.stride = 2}},
                             Layer{8, 600, 600, 7, 1, {}}, Layer{4, 1, 1, 100, 5, {.stride = 4, .groups = 64}},
                             Layer{1, 9, 9, 600, 3, {.stride = 3, .dilation = 100}}}) {
    const Tensor w(layer.weight_shape());
    Tensor x(layer.input_shape());
    Tensor y(layer.output_shape());
    for (const bool forward : {true, false}) {
      // A new thread has kept no scratch from earlier calls.
      std::jthread([&] {
        MemoryProbe probe;
        const Options options{.threads = 2, .executor = &probe};
        forward ? conv2d(x, w, std::nullopt, layer.window, y, options)
                : conv2d_input_grad(y, w, layer.window, x, options);
        EXPECT_GT(probe.bytes_per_worker, 0) << layer.text();
        EXPECT_LE(probe.bytes_per_worker, 2 << 20) << layer.text();
      }).join();
    }
  }
}
#endif

// Small, or beside a limit.
std::uint64_t draw_dimension(const MachineLimits& limits) {
  if (!draw_one_in(5)) return draw_one_in(30) ? 0 : draw(1, draw_from<std::int64_t>({3, 12, 200}));
  const auto edge =
      draw_from<std::int64_t>({limits.dimension, limits.capacity, limits.coordinate, 1 << 15, 0xfffffffe});
  return std::max<std::int64_t>(edge + draw(-1, 1), 0);
}

MachineLimits draw_limits() {
  if (draw_bool()) return draw_bool() ? MachineLimits{} : kWidestLimits;
  const auto dimension = static_cast<std::uint32_t>(draw(1, 200));
  return {dimension, static_cast<std::uint32_t>(draw(200, 20'000)),
          2 * dimension + static_cast<std::uint32_t>(draw(0, 9))};
}

// Covers: kernel_shape.Dimensions, kernel_shape.axis_size, kernel_shape.valid, kernel_shape.direct_bounds
// Covers: kernel_shape.packed_bounds, kernel_shape.supports_direct, kernel_shape.supports_packed
PROPERTY(ConvShapeChecks, EqualTheReferenceAndNameARuleExactlyWhenOneFails, 4000) {
  const MachineLimits limits = draw_limits();
  std::uint64_t given[7];
  for (std::uint64_t& dimension : given) dimension = draw_dimension(limits);
  const auto [inputs, outputs, height, width, kernel, stride, padding] = given;
  const auto plain = [](std::uint64_t value) { return static_cast<std::int64_t>(value & INT64_MAX); };
  const ConvDimensions fast{inputs, outputs, height, width, kernel, stride, padding};
  const reference::mirrored::ConvDimensions slow{plain(inputs), plain(outputs), plain(height), plain(width),
                                                 plain(kernel), plain(stride),  plain(padding)};
  const reference::mirrored::Limits slow_limits{limits.dimension, limits.capacity, limits.coordinate};
  // The products may wrap, as a careless caller's would.
  const auto length = [&](std::uint64_t right) { return plain(right + (draw_one_in(10) ? 1 : 0)); };
  const reference::mirrored::ConvLengths lengths{length(inputs * height * width),
                                                 length(outputs * inputs * kernel * kernel), length(outputs)};
  const bool implied = draw_bool();
  const ConvCheck check =
      implied
          ? check_conv(fast, limits)
          : check_conv(fast, {std::uint64_t(lengths.input), std::uint64_t(lengths.weight), std::uint64_t(lengths.bias)},
                       limits);
  const reference::mirrored::ConvVerdict verdict{plain(check.output_height), plain(check.output_width), check.valid,
                                                 check.direct, check.packed};
  REQUIRE(verdict == (implied ? check_conv_shape(slow, slow_limits) : check_conv_buffers(slow, lengths, slow_limits)));
  REQUIRE(check.failed_rule.empty() == (check.valid && check.direct && check.packed));
  count_kind("not valid", !check.valid);
  count_kind("valid only", check.valid && !check.direct);
  count_kind("direct only", check.valid && check.direct && !check.packed);
  count_kind("packed", check.failed_rule.empty());
}

TEST(ConvShapeChecks, NameTheRuleThatFails) {
  EXPECT_EQ(check_conv({3, 8, 32, 32, 3, 0, 1}).failed_rule, "stride is 0; it must be at least 1");
  EXPECT_EQ(check_conv({3, 8, 32, 2, 5, 1, 1}).failed_rule,
            "the kernel's span along the width is 5; it must be at most the padded width, 4");
  EXPECT_EQ(check_conv({3, 8, 4, 4, 3, 1, 1}, ConvLengths{48, 216, 7}).failed_rule,
            "the length of the bias is 7; it must be the number of output channels, 8");
  EXPECT_EQ(check_conv({3, 65536, 4, 4, 1, 1, 0}).failed_rule,
            "the number of output channels is 65536; it must be at most the dimension limit, 65535");
  EXPECT_EQ(check_conv({1, 1, 10, 1, 1, 10, 10}, MachineLimits{10, 100, 30}).failed_rule,
            "output height * stride + span is 31; it must be at most the coordinate limit, 30");
  EXPECT_EQ(check_conv({64, 64, 1080, 1920, 3, 1, 1}).failed_rule,
            "the length of the packed input is 1194393600; it must be at most the capacity limit, 1073741824");
}

}  // namespace
}  // namespace samebits::properties
