// The claims of tensor_window.bend. Elements are strings, and the operation writes down how it was called.
#include <algorithm>
#include <variant>

#include "properties/laws/laws.hpp"
#include "reference/ops/pool.hpp"
#include "reference/spec/tensor_window.hpp"

namespace samebits::properties {
namespace {

using namespace reference::spec::tensor_window;
using Text = std::string;
using Dense = Tensors::Dense<Text>;
using Banded = Tensors::Banded<Text>;
using Tensor = Tensors::Tensor<Text>;

// Neither commutative nor associative, and no pad is its identity.
Text bracket(const Text& accumulator, const Text& value) { return '(' + accumulator + ' ' + value + ')'; }

const Text kPad = "_";
const Text kFill = "fill";
const U32 kWorkers(3);

struct Square {
  std::int64_t kernel = draw(1, 4);
  std::int64_t stride = draw(1, 4);
  std::int64_t padding = draw(0, 3);
};

Tensor pool(const Tensor& tensor, const Square& window) {
  return pool2d(&bracket, "pool", kPad, tensor, U32(window.kernel), U32(window.stride), U32(window.padding));
}

// Each cell holds its own index.
Dense numbered(const Extents& shape) {
  const auto empty = Tensors::buffer(kFill, U32(reference::element_count(shape)));
  const auto storage = write_all(empty, [](std::uint64_t index) { return std::to_string(index); });
  return {storage, to_words(shape), kFill, Tensors::Usable{}, kWorkers};
}

Dense gathered(const Tensor& tensor) {
  return Tensors::with_dense(tensor, [](const auto&... fields) { return Dense{fields...}; });
}

// When the kernel does not fit, the output extent wraps, and the rejected tensor can hold 2^30 cells of fill. No other
// tensor here comes near the cells compared.
bool same(const Dense& a, const Dense& b) {
  const std::uint32_t compared = std::min(a.storage.length.bits, 4096U);
  return a.storage.length == b.storage.length && a.storage.array.cells(compared) == b.storage.array.cells(compared) &&
         a.shape == b.shape && a.fill == b.fill && a.status == b.status && a.workers == b.workers;
}

bool usable(const Tensor& tensor) { return std::holds_alternative<Tensors::Usable>(gathered(tensor).status); }

// Rows `first` to `end`, counted across images, cut anywhere and joined in any way.
Bands::Bands<Text> draw_bands(const Dense& dense, const Bands::Geometry& layout, U32 first, U32 end) {
  const auto& [batch, channels, height, width] = layout;
  const U32 rows = end - first;
  if (rows > U32(1) && (first / height != (end - U32(1)) / height || !draw_one_in(3))) {
    const U32 cut(draw(first.bits + 1, end.bits - 1));
    const Bands::Bands<Text> left = draw_bands(dense, layout, first, cut);
    return {left, draw_bands(dense, layout, cut, end)};
  }
  note("band of rows " + std::to_string(first.bits) + " to " + std::to_string(end.bits));
  const auto cell = [&](std::uint64_t index) {
    const U32 plane = first / layout.height * layout.channels + U32(index) / (rows * layout.width);
    return dense.storage.array.at((plane * layout.height + first % layout.height) * layout.width +
                                  U32(index) % (rows * layout.width));
  };
  return Bands::Bands<Text>({first, rows, write_all(Tensors::buffer(kFill, channels * rows * width), cell)});
}

Banded draw_banded(const Dense& dense, const Extents& nchw) {
  const Bands::Geometry layout{U32(nchw[0]), U32(nchw[1]), U32(nchw[2]), U32(nchw[3])};
  const auto bands = draw_bands(dense, layout, U32(0), layout.batch * layout.height);
  return {bands, layout, dense.shape, dense.fill, dense.status, dense.workers};
}

bool has_empty_leaf(const Bands::Bands<Text>& bands) {
  return bands.is_leaf() ? bands.leaf().rows == U32(0) : has_empty_leaf(bands.left()) || has_empty_leaf(bands.right());
}

// Covers: tensor_window.pool2d, tensor_window.pool_status, tensor_window.pool_middle, tensor_window.pooled
TEST(PoolingLaws, ColumnsAreSweptFirstAndARowOutsideTheInputIsOnePad) {
  EXPECT_EQ(gathered(pool(numbered({2, 2}), {2, 1, 0})).storage.cells(),
            std::vector<Text>{"((_ ((_ 0) 1)) ((_ 2) 3))"});
  EXPECT_EQ(gathered(pool(numbered({1, 1}), {2, 1, 1})).storage.cells(),
            (std::vector<Text>{"((_ _) ((_ _) 0))", "((_ _) ((_ 0) _))", "((_ ((_ _) 0)) _)", "((_ ((_ 0) _)) _)"}));
}

// Covers: tensor_window.pool2d, tensor_window.pool_status, tensor_window.pool_planes, tensor_window.pool_counts
// Covers: tensor_window.pool_middle, tensor_window.pooled, tensor_window.geometry, tensor_window.out_extent
PROPERTY(PoolingLaws, DensePoolingFoldsEachWindowRowAndThenTheLines, 1200) {
  Extents shape = draw_extents(draw(0, 3), draw_one_in(6) ? 0 : 1, 2);
  shape.insert(shape.end(), {draw(0, 6), draw(0, 6)});
  const Square square;
  const Dense input = numbered(shape);
  const Dense output = gathered(pool(input, square));
  const reference::Window window = reference::square_window(square.kernel, square.stride, square.padding);
  const bool fits = !throws<reference::Rejected>([&] { reference::pool2d_shape(shape, window); });
  count_kind("kernel too large", !fits);
  count_kind("empty plane accepted", fits && shape.back() == 0);
  count_kind("padding above half the kernel", fits && 2 * square.padding > square.kernel);
  REQUIRE(usable(output) == fits && output.fill == kFill && output.workers == kWorkers);
  if (!fits) return;

  const Extents out_shape = reference::pool2d_shape(shape, window);
  const reference::TensorOf<Text> cells{shape, input.storage.cells()};
  const std::vector<Text> expected = reference::pool2d(cells, window, &bracket, kPad).values;
  REQUIRE(output.shape == to_words(out_shape) && output.storage.cells() == expected);
}

// Covers: tensor_window.pool2d, tensor_window.band_status, tensor_window.band_geometry, tensor_window.band_count
// Covers: tensor_window.band_execute, tensor_window.band_shape
PROPERTY(PoolingLaws, BandedPoolingEqualsDenseForAnyPartition, 1200) {
  const Extents nchw{draw(1, 3), draw(0, 2), draw(0, 8), draw(0, 4)};
  const bool one_image = nchw[0] == 1 && draw_bool();
  const Dense dense = numbered(Extents(nchw.begin() + (one_image ? 1 : 0), nchw.end()));
  const Banded banded = draw_banded(dense, nchw);
  REQUIRE(same(gathered(banded), dense));

  const Square window;
  const Tensor expected = pool(dense, window);
  const Tensor result = pool(banded, window);
  REQUIRE(same(gathered(result), gathered(expected)));
  const auto* bands = std::get_if<Banded>(&result);
  REQUIRE((bands != nullptr) == (usable(expected) && dense.storage.length != U32(0)));
  count_kind("rejected", !usable(expected));
  count_kind("gathered because it is empty", usable(expected) && bands == nullptr);
  count_kind("banded, rank 3", bands != nullptr && one_image);
  count_kind("banded, several images", bands != nullptr && nchw[0] > 1);
  count_kind("a leaf with no output rows", bands != nullptr && has_empty_leaf(bands->bands));

  // The result's own leaves, the empty ones too, are a partition that can be pooled again.
  const Square again{draw(1, 2), draw(1, 2), draw(0, 1)};
  REQUIRE(same(gathered(pool(result, again)), gathered(pool(expected, again))));
}

// Covers: tensor_window.band_execute
PROPERTY(PoolingLaws, ALeafProducesTheOutputRowsWhoseStrideStepItHolds, 400) {
  const Extents nchw{draw(1, 2), 1, draw(4, 9), 4};
  const Banded input = draw_banded(numbered(nchw), nchw);
  const Square window;
  const Banded output = std::get<Banded>(pool(input, window));
  const std::int64_t out_height = output.layout.height.bits;
  std::vector<std::pair<Bands::Bands<Text>, Bands::Bands<Text>>> pending{{input.bands, output.bands}};
  while (!pending.empty()) {
    const auto [from, to] = pending.back();
    pending.pop_back();
    REQUIRE(from.is_leaf() == to.is_leaf());
    if (!from.is_leaf()) {
      pending.insert(pending.end(), {{from.left(), to.left()}, {from.right(), to.right()}});
      continue;
    }
    const std::int64_t first = from.leaf().first.bits % nchw[2];
    std::uint32_t owned = 0;
    for (std::int64_t row = 0; row < out_height; ++row) {
      const std::int64_t step = std::min(row * window.stride, nchw[2] - 1);
      if (first <= step && step < first + from.leaf().rows.bits) ++owned;
    }
    REQUIRE(to.leaf().rows == U32(owned));
  }
}

// Covers: tensor_window.band_shape, tensor_window.band_count
PROPERTY(PoolingLaws, BandsLaidOutForAnotherShapeAreGatheredFirst, 160) {
  const Dense dense = numbered(draw_from<Extents>({{12, 4}, {4, 3, 4}, {1, 4, 3, 4}, {2, 2, 4, 3}, {2, 1, 2, 3, 4}}));
  const Square window{draw(1, 3), draw(1, 2), draw(0, 1)};
  const Tensor result = pool(draw_banded(dense, {2, 2, 3, 4}), window);
  REQUIRE(std::holds_alternative<Dense>(result) && usable(result));
  REQUIRE(same(gathered(result), gathered(pool(dense, window))));
}

// Covers: tensor_window.pool_status, tensor_window.band_status
PROPERTY(PoolingLaws, AFailedStatusTravelsUnchanged, 200) {
  const Extents nchw = draw_extents(4, 1, 3);
  Dense failed = numbered(nchw);
  failed.status = Tensors::Failed{{"an earlier operation", {to_words({9, 9})}}};
  const Square window{draw(0, 5), draw(0, 2), draw(0, 1)};
  REQUIRE(same(std::get<Dense>(pool(failed, window)), failed));
  REQUIRE(same(std::get<Dense>(pool(draw_banded(failed, nchw), window)), failed));
}

// Covers: tensor_window.planes, tensor_window.leading
TEST(PoolingLaws, PlanesCountsTheLeadingAxesAndIsNoneBelowRankTwoOrOnOverflow) {
  EXPECT_TRUE(planes(to_words({5, 7})) == U32(1));
  EXPECT_TRUE(planes(to_words({2, 3, 4, 5, 7})) == U32(24));
  EXPECT_TRUE(planes(to_words({65535, 65537, 1, 1})) == U32(0xffffffff));
  EXPECT_TRUE(planes(to_words({0, 65536, 65536, 1, 1})) == U32(0));
  for (const Extents& shape : {Extents{}, {5}, {65536, 65536, 1, 1}, {65536, 65536, 0, 1, 1}}) {
    EXPECT_FALSE(planes(to_words(shape)).has_value()) << list_text(shape);
  }
}

// Covers: tensor_window.middle_shape, tensor_window.geometry
TEST(PoolingLaws, TheMiddleHasTheRowsOfTheInputAndTheColumnsOfTheOutput) {
  const List<U32> shape = to_words({2, 3, 11, 20});
  EXPECT_TRUE(middle_shape(shape, geometry(shape, U32(3), U32(2), U32(1))) == to_words({2, 3, 11, 10}));
}

// Covers: tensor_window.pooled, tensor_window.pool_counts, tensor_window.pool_middle
TEST(PoolingLaws, ARejectionNamesTheOperationAndTheInputShape) {
  // The storage holds 16 cells whatever the shape says: nothing may be read before the checks pass.
  const auto require_rejected = [](const Extents& shape, const Square& window, const Extents& result_shape) {
    Dense input = numbered({4, 4});
    input.shape = to_words(shape);
    const Dense output = gathered(pool(input, window));
    EXPECT_TRUE(output.status == Tensors::Status(Tensors::Failed{{"pool", {input.shape}}})) << list_text(shape);
    EXPECT_TRUE(output.shape == to_words(result_shape)) << list_text(shape);
  };
  require_rejected({16}, {1, 1, 0}, {16});
  require_rejected({4, 4}, {0, 1, 0}, {5, 5});
  require_rejected({4, 4}, {1, 0, 0}, {4, 4});
  require_rejected({4, 4}, {5, 1, 0}, {0, 0});
  require_rejected({4, 4}, {1, 65536, 0}, {1, 1});
  require_rejected({4, 5}, {1, 1, 0}, {4, 5});                  // the length is wrong
  require_rejected({4, 4}, {1, 1, 20000}, {4, 4});              // the output is too large
  require_rejected({60000, 60000}, {1, 2, 0}, {60000, 60000});  // only the middle is
  EXPECT_TRUE(usable(pool(numbered({4, 4}), {1, 65535, 0})));
  const EnvelopeScope wide(kWideEnvelope);
  EXPECT_TRUE(usable(pool(numbered({4, 4}), {1, 65536, 0})));
}

}  // namespace
}  // namespace samebits::properties
