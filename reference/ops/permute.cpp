#include "reference/ops/permute.hpp"

#include "reference/ops/mirror.hpp"
#include "reference/spec/permute_build.hpp"

namespace samebits::reference {

Tensor permute(const Tensor& x, const Axes& axes, const Progress& progress) {
  check_tensor("x", x);
  if (axes.size() != x.shape.size()) {
    reject("axes", to_text(axes), "it must list each of x's " + std::to_string(x.shape.size()) + " axes");
  }
  const Axes order = distinct_axes(axes, x.shape.size());
  Tensor y;
  for (const std::int64_t axis : order) y.shape.push_back(x.shape[axis]);
  if (x.values.empty()) return y;  // its other extents need not fit a word

  const std::uint64_t count = x.values.size();
  check_fits_mirror("x", count);
  const MirrorRun run(progress, count);
  namespace doc = spec::permute_build;
  const doc::Request<model::Nat> request{doc::Shape::make(to_words(x.shape)).value(), to_words(order)};
  y.values =
      to_floats(doc::build(model::least_depth(count), request, model::Nat(count), to_array(x.values)).cells(count));
  return y;
}

}  // namespace samebits::reference
