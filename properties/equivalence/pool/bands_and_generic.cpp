#include <atomic>
#include <cfenv>
#include <deque>
#include <numeric>

#include "properties/equivalence/pool/pool_cases.hpp"
#include "samebits/generic_pool.hpp"

namespace samebits::properties {
namespace {

// Any cut of each image's rows, with some empty bands.
Extents draw_band_rows(const Shape& shape) {
  const std::int64_t most = std::max(draw_from<std::int64_t>({1, 3, 40}), shape[2] / 6);
  Extents rows;
  for (std::int64_t image = 0; image < shape[0]; ++image) {
    for (std::int64_t left = shape[2]; left > 0; left -= rows.back()) {
      rows.push_back(draw_one_in(10) ? 0 : std::min(left, draw(1, most)));
    }
  }
  return rows;
}

// A copy of a `[N, C, H, W]` tensor with each band between guard pages of its own.
template <class Element>
class GuardedBands {
 public:
  GuardedBands(const Shape& shape, const Extents& band_rows) : shape_(shape) {
    const Placement placement = draw_placement();
    note("bands " + list_text(band_rows));
    for (const std::int64_t rows : band_rows) {
      Element* const data = memory_.emplace_back(Shape{shape[1], rows, shape[3]}, placement).view().data();
      writable_.push_back({data, rows});
      readable_.push_back({data, rows});
    }
  }

  BasicBandedView<const Element> input(const std::vector<Element>& dense) {
    for_each_run(
        [&](Element* cells, std::int64_t at, std::int64_t count) { std::copy_n(dense.data() + at, count, cells); });
    for (GuardedBytes& band : memory_) band.make_read_only();
    return {readable_, shape_};
  }

  BasicBandedView<Element> output() {
    for (GuardedBytes& band : memory_) band.poison();
    return {writable_, shape_};
  }

  std::vector<Element> gathered() const {
    std::vector<Element> dense(element_count(shape_));
    for_each_run(
        [&](Element* cells, std::int64_t at, std::int64_t count) { std::copy_n(cells, count, dense.data() + at); });
    for (const GuardedBytes& band : memory_) band.require_slack_untouched();
    return dense;
  }

 private:
  // Each channel of each band, with its place in the dense tensor.
  void for_each_run(const std::function<void(Element*, std::int64_t, std::int64_t)>& visit) const {
    std::int64_t row = 0;
    for (const BasicBand<Element>& band : writable_) {
      const std::int64_t count = band.rows * shape_[3];
      for (std::int64_t channel = 0; channel < shape_[1] && count > 0; ++channel) {
        const std::int64_t plane = row / shape_[2] * shape_[1] + channel;
        visit(band.data + channel * count, (plane * shape_[2] + row % shape_[2]) * shape_[3], count);
      }
      row += band.rows;
    }
  }

  Shape shape_;
  std::deque<GuardedOutput<Element>> memory_;
  std::vector<BasicBand<Element>> writable_;
  std::vector<BasicBand<const Element>> readable_;
};

Trace require_banded_equals_dense(const PoolCase& pooling, const std::vector<float>& x) {
  const Extents band_rows = draw_band_rows(pooling.shape);
  GuardedBands<float> bands(pooling.shape, band_rows);
  const ConstBandedView input = bands.input(x);
  const bool following = pooling.height() > 0 && draw_bool();
  GuardedBands<float> output(pooling.pooled(), following ? pool2d_band_rows(pooling.shape, band_rows, pooling.window)
                                                         : draw_band_rows(pooling.pooled()));
  const MaxPoolSpec maximum{pooling.window, draw_nan_policy()};
  const AvgPoolSpec average{pooling.window, draw_divisor()};
  const Tensor maxima = max_pool2d(ConstView(x, pooling.shape), maximum);
  const Tensor averages = avg_pool2d(ConstView(x, pooling.shape), average);
  require_same_bits(max_pool2d(input, maximum).values(), maxima.values(), "maxima in one piece");
  require_same_bits(avg_pool2d(input, average).values(), averages.values(), "averages in one piece");
  return for_every_variant([&](const Options& options) {
    max_pool2d(input, maximum, output.output(), options);
    require_same_bits(output.gathered(), maxima.values(), "maxima");
    avg_pool2d(input, average, output.output(), options);
    require_same_bits(output.gathered(), averages.values(), "averages");
  });
}

// Covers: tensor_window.band_execute, tensor_window.band_count, tensor_window.band_geometry, tensor_window.band_status
PROPERTY(PoolBands, EqualDenseForAnyPartition, 400) {
  const PoolCase pooling = draw_case();
  const Trace trace = require_banded_equals_dense(pooling, draw_pooled_values(element_count(pooling.shape)));
  for (const char* name : {"pool_strips", "pool_planes", "pool_global", "pool_scalar"}) {
    count_kind(name, ran(trace, name));
  }
}

PROPERTY(PoolBands, EqualDenseOverManyTilesAndWorkers, 1) {
  for (const PoolCase& pooling : large_cases()) {
    const std::vector<float> x = draw_values(ValueKind::wide_range, element_count(pooling.shape));
    count_kind("7 workers", require_banded_equals_dense(noted(pooling), x).threads == 7);
  }
}

TEST(PoolBands, AGlobalMaximumOfZeroIsTheFirstZeroInWhicheverBand) {
  const std::vector<float> top(50, -1.0F);
  std::vector<float> bottom(50, -1.0F);
  bottom[13] = -0.0F;
  bottom[49] = 0.0F;
  const std::vector<ConstBand> bands{{top.data(), 5}, {bottom.data(), 5}};
  for_every_variant([&](const Options& options) {
    require_same_bits(*max_pool2d(ConstBandedView(bands, {1, 10, 10}), {{10}}, options).data(), -0.0F);
  });
}

TEST(PoolBands, OutputRowsFollowTheBandsThatStartTheirWindows) {
  EXPECT_EQ(pool2d_band_rows({2, 1, 7, 4}, Extents{1, 1, 3, 0, 2, 7}, {3, 2, 2}), (Extents{1, 0, 2, 0, 2, 5}));
}

// Covers: tensor_window.band_shape
TEST(PoolBands, RefuseBandsThatAreNotTheTensor) {
  Tensor x({2, 1, 3, 2});
  const auto refusal = [&](ErrorCode code, const Shape& shape, const std::vector<ConstBand>& bands) {
    return require_error(code, [&] { max_pool2d(ConstBandedView(bands, shape), {{1}}); });
  };
  EXPECT_EQ(refusal(ErrorCode::shape_mismatch, x.shape(), {{x.data(), 2}, {x.data(), 4}}),
            "input band 1 has 4 rows; it must have from 0 to the 1 that are left of its image in shape [2, 1, 3, 2]");
  EXPECT_EQ(refusal(ErrorCode::shape_mismatch, x.shape(), {{x.data(), 3}}),
            "input has 3 rows in its bands; shape [2, 1, 3, 2] needs 6");
  refusal(ErrorCode::shape_mismatch, {1, 3, 2}, {{x.data(), 3}, {x.data(), 1}});
  refusal(ErrorCode::invalid_argument, {1, 3, 2}, {{x.data(), -1}, {x.data(), 4}});
  refusal(ErrorCode::invalid_argument, {1, 3, 2}, {{nullptr, 3}});
  refusal(ErrorCode::invalid_argument, {3, 2}, {{x.data(), 3}});
}

TEST(PoolBands, RefuseAnOutputBandThatIsNotItsOwn) {
  Tensor memory({16});
  float* const cells = memory.data();
  const std::vector<ConstBand> input{{cells + 4, 1}, {cells + 4, 1}};  // Inputs may share.
  const auto pool_into = [&](const std::vector<Band>& output) {
    avg_pool2d(ConstBandedView(input, {1, 2, 2}), {{1}}, BandedView(output, {1, 2, 2}));
  };
  pool_into({{cells + 6, 1}, {cells + 2, 1}});
  require_error(ErrorCode::overlap, [&] { pool_into({{cells + 9, 1}, {cells + 8, 1}}); });
  require_error(ErrorCode::overlap, [&] { pool_into({{cells, 1}, {cells + 5, 1}}); });
  require_error(ErrorCode::overlap, [&] { pool_into({{cells + 3, 1}, {cells + 8, 1}}); });
}

// Neither commutative nor associative, and with no identity: any other order, or one pad more or less, shows.
std::uint32_t mix(std::uint32_t accumulator, std::uint32_t value) {
  return (accumulator ^ (accumulator >> 13)) * 2654435761U + value;
}

Trace require_generic_order(const PoolCase& pooling) {
  reference::TensorOf<std::uint32_t> x{pooling.shape, std::vector<std::uint32_t>(element_count(pooling.shape))};
  std::iota(x.values.begin(), x.values.end(), 100U);
  const auto pad = static_cast<std::uint32_t>(draw(1, 99));
  const std::vector<std::uint32_t> expected = expected_pool(x, pooling.window, &mix, pad).values;
  const GuardedInput<std::uint32_t> dense(x.shape, x.values, draw_placement());
  REQUIRE(std::ranges::equal(pool2d(dense.view(), pooling.window, mix, pad).values(), expected));
  GuardedBands<std::uint32_t> bands(x.shape, draw_band_rows(x.shape));
  GuardedBands<std::uint32_t> output(pooling.pooled(), draw_band_rows(pooling.pooled()));
  const BasicBandedView<const std::uint32_t> input = bands.input(x.values);
  return for_every_variant([&](const Options& options) {
    pool2d(input, pooling.window, mix, pad, output.output(), options);
    REQUIRE(output.gathered() == expected);
  });
}

// Covers: tensor_window.pool2d, tensor_window.band_execute
PROPERTY(GenericPool, SweepsInTheDocumentsOrder, 250) { require_generic_order(draw_case()); }

PROPERTY(GenericPool, SweepsInThatOrderOverManyTilesAndWorkers, 1) {
  const std::int64_t more = draw(0, 7);
  REQUIRE(require_generic_order(fitted(2, 9, {40 + more, 50}, {3, 1, 1, 1, true})).threads == 7);
  REQUIRE(require_generic_order(fitted(1, 1, {260, 400 + more}, {3, 2, 1, 1, true})).threads == 7);
  require_generic_order(fitted(1, 1, {4200 + more, 20}, {{3, 2}, 1, 1, {2048, 1}}));  // Taller than the ring.
}

TEST(GenericPool, TakesElementsThatOwnMemory) {
  const auto x = BasicTensor<std::string>::of({2, 2}, {"a", "b", "c", "d"});
  const auto bracket = [](const std::string& left, const std::string& right) { return "(" + left + right + ")"; };
  const BasicTensor<std::string> y = pool2d(x, {2, 1, {0, 0, 1, 0}}, bracket, "_");
  ASSERT_EQ(y.shape(), (Shape{2, 1}));
  EXPECT_EQ(y.data()[0], "((_((_a)b))((_c)d))");
  EXPECT_EQ(y.data()[1], "((_((_c)d))_)");
}

TEST(GenericPool, PassesOnWhatTheOperationThrows) {
  BasicTensor<std::uint32_t> x({8, 100, 100});
  x.data()[41'234] = 1;
  BasicTensor<std::uint32_t> y({8, 98, 98});
  std::uint32_t (*const picky)(std::uint32_t, std::uint32_t) = [](std::uint32_t, std::uint32_t value) {
    if (value == 1) throw std::domain_error("one");
    return value;
  };
  for (const int threads : {1, 7})
    EXPECT_THROW(pool2d(x, {3, 1}, picky, 0, y, {.threads = threads}), std::domain_error);
  x.data()[41'234] = 0;
  EXPECT_NO_THROW(pool2d(x, {3, 1}, picky, 0, y, {.threads = 7}));
}

TEST(GenericPool, RunsTheOperationInTheLibrarysFloatMode) {
  const Tensor x = Tensor::of({1, 2}, {1.0F, 0x1p-30F});
  std::fesetround(FE_UPWARD);
  const Tensor y = pool2d(x, {{1, 2}}, std::plus<float>(), 0.0F);
  const int mode_after = std::fegetround();
  std::fesetround(FE_TONEAREST);
  require_same_bits(y.data()[0], 1.0F);
  EXPECT_EQ(mode_after, FE_UPWARD);
}

TEST(GenericPool, RefusesAKernelOfEndlessPadding) {
  const PoolWindow window{kMaxWindowValue, std::nullopt, std::int64_t{1} << 30};
  EXPECT_EQ(require_error(ErrorCode::limit_exceeded,
                          [&] {
                            pool2d(Tensor({4, 4}), window, std::plus<float>(), 0.0F);
                          }),
            "kernel height is 2147483647; pool2d folds every cell of padding, so it may exceed the input's height of 4 "
            "by at most 131072");
}

}  // namespace
}  // namespace samebits::properties
