// The mirror, under the original envelope, gives what the documents gave. The plain loops do so for the convolution and
// its input gradient, which the documents import.

#include <limits>

#include "properties/document_runs/runs.hpp"
#include "reference/mirrored/conv_shape.hpp"
#include "reference/mirrored/convert.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/axes.hpp"
#include "reference/ops/conv.hpp"
#include "reference/spec/kernel_parameter_gradient.hpp"
#include "reference/spec/permute_build.hpp"
#include "reference/spec/reduction.hpp"
#include "reference/spec/tensor_window.hpp"

namespace samebits::properties {
namespace {

using namespace reference;
using namespace reference::model;
using mirrored::to_array;
using mirrored::to_floats;
using mirrored::to_words;

Extents extents_of(const List<U32>& shape) {
  Extents extents;
  for (const U32 extent : shape.to_vector()) extents.push_back(extent.bits);
  return extents;
}

// Covers: reduction.sum
TEST(DocumentRuns, TheMirrorsSums) {
  namespace doc = spec::reduction;
  for_each_run("sum", 27, [](const Recorded& run) {
    const auto made = doc::Core::from_values(to_words(run.input.shape), run.input.values);
    REQUIRE(made.failed() == !run.rejected.empty());
    if (made.failed()) return;
    const auto [shape, tensor] = made.value();
    run.require_result({}, std::vector{doc::sum_observation(shape, doc::sum(shape, tensor)).value().value});
  });
}

// Covers: permute_build.build, permute_build.source
TEST(DocumentRuns, TheMirrorsPermutesAndTheirSources) {
  namespace doc = spec::permute_build;
  for_each_run("permute", 22, [](const Recorded& run) {
    const auto shape = doc::Shape::make(to_words(run.input.shape));
    REQUIRE(!shape == (run.rejected == "Shape.construct"));
    // The document takes its axes as checked, so that refusal is the mirror's caller's.
    if (run.rejected == "Axis.valid") {
      EXPECT_THROW(mirrored::permute(run.input, run.axes), Rejected);
    }
    if (!run.rejected.empty()) return;
    const doc::Request<Nat> request{*shape, to_words(run.axes)};
    const std::uint64_t count = run.input.values.size();
    const auto built = doc::build(least_depth(count), request, Nat(count), to_array(run.input.values));
    run.require_result(mirrored::permute(run.input, run.axes).shape, to_floats(built.cells(count)));
    REQUIRE(run.sources.size() == count);
    for (std::uint64_t index = 0; index < count; ++index) {
      REQUIRE(doc::source(doc::recipe(request), Nat(index)) == Nat(run.sources[index]));
    }
  });
}

namespace window = spec::tensor_window;
using Tree = window::Bands::Bands<F32>;

window::Storage::Buffer<F32> buffer_of(const std::vector<float>& values) {
  return {to_array(values), U32(values.size())};
}

// Bands `first` to `end - 1`, as a tree.
Tree tree_of(const Recorded& run, std::size_t first, std::size_t end) {
  if (end - first > 1) return {tree_of(run, first, (first + end) / 2), tree_of(run, (first + end) / 2, end)};
  const auto [top, rows] = run.bands[first];
  return Tree({U32(top), U32(rows), buffer_of(run.band_cells(first))});
}

void list_bands(const Tree& tree, Recorded::Bands& bands) {
  if (tree.is_leaf()) {
    bands.emplace_back(tree.leaf().first.bits, tree.leaf().rows.bits);
  } else {
    list_bands(tree.left(), bands);
    list_bands(tree.right(), bands);
  }
}

window::Tensors::Tensor<F32> tensor_of(const Recorded& run) {
  using namespace window::Tensors;
  if (run.bands.empty())
    return Dense<F32>{buffer_of(run.input.values), to_words(run.input.shape), F32(), Usable{}, U32(1)};
  Extents four = run.input.shape;
  four.insert(four.begin(), 4 - four.size(), 1);
  const window::Bands::Geometry layout{U32(four[0]), U32(four[1]), U32(four[2]), U32(four[3])};
  return Banded<F32>{tree_of(run, 0, run.bands.size()), layout, to_words(run.input.shape), F32(), Usable{}, U32(1)};
}

// Covers: tensor_window.pool2d
TEST(DocumentRuns, TheMirrorsPoolingsAndTheirBands) {
  using namespace window::Tensors;
  for_each_run("pool2d", 92, [](const Recorded& run) {
    const F32 pad(run.adds ? 0.0F : -std::numeric_limits<float>::infinity());
    const auto result = window::pool2d<F32>(run.adds ? &F32::add : &F32::max, "pool2d", pad, tensor_of(run),
                                            U32(run.kernel), U32(run.stride), U32(run.padding));
    Recorded::Bands bands;
    if (const auto* banded = std::get_if<Banded<F32>>(&result); banded != nullptr && run.rejected.empty())
      list_bands(banded->bands, bands);
    REQUIRE(bands == run.expected_bands);
    with_dense<F32>(
        result, [&](const auto& storage, const List<U32>& shape, F32 /*fill*/, const Status& status, U32 /*workers*/) {
          REQUIRE(std::holds_alternative<Failed>(status) == !run.rejected.empty());
          if (run.rejected.empty()) run.require_result(extents_of(shape), to_floats(storage.cells()));
        });
  });
}

TEST(DocumentRuns, PoolingAcceptsALongerBufferAndNoShorterOne) {
  const auto pool = [](std::size_t input, std::size_t middle, std::size_t output) {
    const auto ones = [](std::size_t count) { return buffer_of(std::vector(count, 1.0F)); };
    const window::Access::Pool geometry{U32(2), U32(2), U32(2), U32(1), U32(0), U32(1), U32(1)};
    const auto outcome =
        window::Operations::pool(&F32::add, F32(), ones(input), geometry, U32(1), ones(middle), ones(output));
    return outcome.accepted ? to_floats(outcome.value.second.cells()) : std::vector<float>();
  };
  require_same_bits(pool(4, 2, 1), std::vector{4.0F});
  require_same_bits(pool(7, 5, 3), std::vector{4.0F, 1.0F, 1.0F});
  EXPECT_TRUE(pool(3, 2, 1).empty() && pool(4, 1, 1).empty() && pool(4, 2, 0).empty());
}

// Covers: kernel_shape.valid, kernel_shape.supports_direct, kernel_shape.supports_packed
TEST(DocumentRuns, TheMirrorsShapeChecks) {
  for_each_run("shape", 52, [](const Recorded& run) {
    const Extents &input = run.input.shape, &output = run.expected.shape;
    REQUIRE(
        mirrored::check_conv_shape({input[0], run.outputs, input[1], input[2], run.kernel, run.stride, run.padding}) ==
        mirrored::ConvVerdict{output[1], output[2], run.valid, run.direct, run.packed});
  });
}

// Covers: kernel_parameter_gradient.bias
TEST(DocumentRuns, TheMirrorsGradients) {
  namespace doc = spec::kernel_parameter_gradient;
  for_each_run("bias_grad", 35, [](const Recorded& run) {
    const Extents& shape = run.input.shape;
    doc::Work<Nat> work;
    work.images = Nat(shape[0]);
    work.outputs = Nat(shape[1]);
    work.rows = Nat(shape[2]);
    work.columns = Nat(shape[3]);
    work.group = Nat(run.group);
    const auto result = doc::bias(work, to_array(run.input.values), doc::Storage::filled(F32(), U32(shape[1]))).second;
    run.require_result({shape[1]}, to_floats(result.cells()));
  });
  for_each_run("weight_grad", 14, [](const Recorded& run) {
    const Tensor result = mirrored::conv2d_weight_grad(run.input, run.dy, run.window(), 1, run.group);
    run.require_result(result.shape, result.values);
  });
}

TEST(DocumentRuns, ThePlainLoopsConvolutions) {
  for_each_run("conv", 15, [](const Recorded& run) {
    const Tensor result = conv2d(run.input, run.weight, run.bias, run.window());
    run.require_result(result.shape, result.values);
  });
  for_each_run("input_grad", 15, [](const Recorded& run) {
    const Tensor result = conv2d_input_grad(run.input, run.weight, run.size[0], run.size[1], run.window());
    run.require_result(result.shape, result.values);
  });
}

}  // namespace
}  // namespace samebits::properties
