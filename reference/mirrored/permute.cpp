#include "reference/ops/permute.hpp"

#include <cstdint>

#include "reference/mirrored/convert.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/spec/permute_build.hpp"

namespace samebits::reference::mirrored {

Tensor permute(const Tensor& x, const Axes& axes) {
  check_tensor("x", x);
  Tensor y{permute_shape(x.shape, axes), {}};
  if (x.values.empty()) return y;  // its other extents need not fit a word

  const std::uint64_t count = x.values.size();
  check_fits_mirror("x", count);
  const MirrorRun run(count);
  namespace doc = spec::permute_build;
  const doc::Request<model::Nat> request{doc::Shape::make(to_words(x.shape)).value(),
                                         to_words(distinct_axes(axes, x.shape.size()))};
  y.values =
      to_floats(doc::build(model::least_depth(count), request, model::Nat(count), to_array(x.values)).cells(count));
  return y;
}

}  // namespace samebits::reference::mirrored
