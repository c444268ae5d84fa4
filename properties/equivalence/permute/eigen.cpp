#include <numeric>
#include <unsupported/Eigen/CXX11/Tensor>

#include "properties/support/equivalence.hpp"
#include "properties/support/shapes.hpp"
#include "samebits/permute.hpp"

namespace samebits::properties {
namespace {

using reference::Extents;

PROPERTY(PermuteEquivalence, AgreesWithEigen, 100) {
  const Extents shape = draw_shape(4, draw(1, 20'000));
  const Extents axes = draw_permutation(4);
  std::vector<float> words(element_count(shape));
  std::iota(words.begin(), words.end(), 0.0F);
  using Map = Eigen::TensorMap<Eigen::Tensor<float, 4, Eigen::RowMajor>>;
  const Eigen::Tensor<float, 4, Eigen::RowMajor> shuffled =
      Map(words.data(), shape[0], shape[1], shape[2], shape[3]).shuffle(std::array{axes[0], axes[1], axes[2], axes[3]});
  require_same_bits(permute(ConstView(words, shape), axes).values(), {shuffled.data(), words.size()});
}

}  // namespace
}  // namespace samebits::properties
