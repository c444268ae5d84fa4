// What a strided view shows, and what it refuses.

#include <limits>

#include "properties/support/shapes.hpp"
#include "properties/support/strided.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "samebits/permute.hpp"

namespace samebits::properties {
namespace {

PROPERTY(Views, APermutedViewShowsThePermute, 200) {
  const StridedOperand x(draw_shape(draw(0, 4), draw(1, 200)));
  const reference::Extents axes = draw_permutation(std::ssize(x.plain.shape));
  const reference::Tensor expected = reference::mirrored::permute(x.plain, axes);
  const Tensor copy(x.view().permuted(axes));
  REQUIRE(copy.shape() == Shape(expected.shape));
  require_same_bits(copy.values(), expected.values);
}

TEST(Views, TransposeAndBroadcastWithoutACopy) {
  const Tensor matrix = Tensor::of({2, 1, 3}, {0, 1, 2, 3, 4, 5});
  const ConstView repeated = matrix.view().broadcast_to({2, 2, 2, 3});
  EXPECT_EQ(repeated.data(), matrix.data());
  EXPECT_EQ(repeated.strides(), (Strides{0, 3, 0, 1}));
  require_same_bits(Tensor(matrix.view().broadcast_to({2, 2, 3}).transposed()).values(),
                    std::vector<float>{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5});
}

TEST(Views, AreContiguousWhenTheirStridesAreRowMajor) {
  const Tensor x({2, 1, 3});
  EXPECT_TRUE(ConstView(x.data(), x.shape(), {3, 77, 1}).is_contiguous());
  EXPECT_TRUE(x.view().transposed().is_contiguous());
  EXPECT_TRUE(ConstView(nullptr, {2, 0}, {-5, 9}).is_contiguous());
  EXPECT_FALSE(x.view().permuted({2, 1, 0}).is_contiguous());
}

TEST(Views, RefuseWhatTheyCannotShow) {
  Tensor x({2, 3});
  EXPECT_EQ(require_error(ErrorCode::shape_mismatch, [&] { ConstView(x.data(), x.shape(), {1}); }),
            "strides is [1]; shape [2, 3] needs one stride for each axis");
  for (const std::int64_t stride : {kMaxElements, std::numeric_limits<std::int64_t>::min()}) {
    require_error(ErrorCode::limit_exceeded, [&] { ConstView(x.data(), x.shape(), {1, stride}); });
  }
  require_error(ErrorCode::shape_mismatch, [&] { x.view().broadcast_to({3}); });
  require_error(ErrorCode::shape_mismatch, [&] { x.view().broadcast_to({4, 3}); });
  require_error(ErrorCode::invalid_argument, [&] { x.view().permuted({0, 0}); });
  require_error(ErrorCode::invalid_argument, [&] { ConstView(x.data(), {6}).transposed(); });
  require_error(ErrorCode::invalid_argument, [&] { x.view().transposed().values(); });
}

TEST(Views, AnOutputIsContiguousAndApartFromAllThatAnInputSpans) {
  Tensor x({2, 3});
  Tensor output({2, 3});
  EXPECT_EQ(require_error(ErrorCode::invalid_argument,
                          [&] {
                            permute(x, {1, 0}, output.view().transposed());
                          }),
            "output has strides [1, 3]; an output must be contiguous");
  const ConstView reversed(x.data() + 5, {3}, {-2});
  require_error(ErrorCode::overlap, [&] { permute(reversed, {0}, View(x.data(), {3})); });
}

}  // namespace
}  // namespace samebits::properties
