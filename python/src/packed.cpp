// `samebits.PackedWeights`.

#include "python/src/arguments.hpp"
#include "python/src/bindings.hpp"
#include "python/src/run.hpp"
#include "samebits/conv.hpp"

namespace samebits::python {
namespace {

constexpr const char* kDocumentation = R"(A copy of a layer's weights in the layout that the kernels read.

`conv2d`, `linear` and `matmul` take it in place of the weights, give the same bits, and are spared the rearranging.
`weight` is `[O, C / groups, KH, KW]` or `[O, C]`.

>>> packed = samebits.PackedWeights(np.float32([[3, 4], [5, 6]]))
>>> samebits.linear(np.float32([1, 2]), packed).tolist(), packed.shape
([11.0, 17.0], (2, 2))
)";

void pack(PackedWeights* self, nb::handle weight, nb::handle groups) {
  Array array;
  operations::AnyConstView view;
  array.open_input("weight", weight, ElementType::float32, view);
  const std::int64_t count = to_integer("groups", groups);
  Run run(weight, nb::none(), nb::none());
  run.share_torch_threads();
  without_gil([&] { new (self) PackedWeights(*view.get_if<float>(), count, run.options); });
}

nb::tuple shape_of(const PackedWeights& weights) {
  nb::list extents;
  for (const std::int64_t extent : weights.shape()) extents.append(extent);
  return nb::tuple(extents);
}

}  // namespace

void bind_packed_weights(nb::module_& module) {
  nb::class_<PackedWeights>(module, "PackedWeights", kDocumentation)
      .def("__init__", pack, nb::arg("weight").none(), nb::arg("groups").none() = 1)
      .def_prop_ro("shape", shape_of, "The shape of the weights that were packed.")
      .def_prop_ro("groups", &PackedWeights::groups, "The groups that they were packed for.");
}

}  // namespace samebits::python
