#include "reference/ops/conv_nd.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "operations/windows.hpp"
#include "samebits/spatial.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kX{{"input", "[N, C] or [C], and then the axes that the kernel slides along", "X"}};
constexpr Input<> kWeight{
    {"weight", "[O, C / groups], or if transposed [C, O / groups], and then the kernel's axes", "W"}};
constexpr Input<> kBias{{.name = "bias", .help = "A bias of shape [O]", .optional = true}};
constexpr Attribute<Dims> kStrides{{"stride", "The step between windows: one number, or one for each axis", 1}};
constexpr Attribute<Dims> kOutputPadding{
    {"output_padding", "Cells added at the end of each axis, fewer than the stride", 0}};

// Each list has three axes, of which a layer takes the last kRank.
template <std::size_t kRank, bool kIsTransposed>
void layers(Cases& cases) {
  const auto add = [&](Shape x, Shape weight, const Dims& plane, const Dims& kernel, Fill fill) -> Case& {
    if (kIsTransposed) weight = {x.end()[-1], weight[0] * weight[1] / x.end()[-1]};
    const std::int64_t outputs = kIsTransposed ? weight[1] * (x.size() == 1 ? 2 : 1) : weight[0];
    for (const std::int64_t extent : last_of(plane, kRank)) x.push_back(extent);
    for (const std::int64_t extent : last_of(kernel, kRank)) weight.push_back(extent);
    return cases.add()
        .with(kX, cases.input('x', x, fill))
        .with(kWeight, cases.input('w', weight))
        .with(kBias, cases.input('b', {outputs}, fill));
  };
  if (!cases.fixed()) {
    add({2, 8}, {16, 8},
        {5, 8,
         kRank == 1   ? 3000
         : kRank == 2 ? 200
                      : 30},
        {3, 3, 3}, Fill::ordinary)
        .with(kPaddings, {1});
    return;
  }
  add({2, 3}, {5, 3}, {4, 3, 9}, {3, 2, 3}, Fill::ordinary).with(kPaddings, {1});
  // One image, in two groups.
  add({4}, {6, 2}, {5, 4, 11}, {2, 1, 4}, Fill::special)
      .with(kGroups, 2)
      .with(kStrides, last_of({3, 2, 2}, kRank))
      .with(kDilations, last_of({2, 1, 3}, kRank))
      .with(kOutputPadding, {1});
  add({1, 2}, {2, 2}, {3, 2, 5}, {2, 2, 2}, Fill::tiny).with(kStrides, {2}).with(kBias, {});
}

template <std::size_t kRank, bool kIsTransposed>
ConvSpecNd spec_of(const Call& c) {
  return {kRank,      c[kStrides], c[kPaddings], c[kDilations], c[kGroups], kIsTransposed ? c[kOutputPadding] : Dims{0},
          fused_of(c)};
}

template <std::size_t kRank, bool kIsTransposed>
Operation conv_row(std::string_view name, std::string_view fused_name, std::string_view summary,
                   std::string_view example) {
  constexpr auto kSpec = spec_of<kRank, kIsTransposed>;
  Operation row{.name = name,
                .summary = summary,
                .example = example,
                .inputs = {&kX, &kWeight, &kBias},
                .attributes = {&kStrides, &kPaddings, &kDilations, &kGroups, &kFused},
                .outputs = {{&kOutput,
                             [](const Call& c) {
                               return (kIsTransposed ? conv_transpose_nd_shape : conv_nd_shape)(
                                   c[kX].shape(), c[kWeight].shape(), kSpec(c));
                             }}},
                .fast =
                    [](const Call& c, const Options& options) {
                      kIsTransposed ? conv_transpose_nd(c[kX], c[kWeight], c.find(kBias), kSpec(c), c[kOutput], options)
                                    : conv_nd(c[kX], c[kWeight], c.find(kBias), kSpec(c), c[kOutput], options);
                    },
                .reference =
                    [](const Plain& p) {
                      const reference::LayerNd layer{
                          reference::window_axes(kRank, {1}, p[kStrides], p[kPaddings], p[kDilations]), p[kGroups],
                          kIsTransposed, kIsTransposed ? p[kOutputPadding] : reference::Extents{0}, p[kFused]};
                      p.put(kOutput, reference::conv_nd(p[kX], p[kWeight], p.find(kBias), layer));
                    },
                .steps =
                    [](const Call& c) {
                      return capped_product(kIsTransposed ? c[kX].size() : element_count(c.output_shape(0)),
                                            c[kWeight].size() / c[kWeight].shape()[0]);
                    },
                .cases = {{layers<kRank, kIsTransposed>}, {in_fused_order<layers<kRank, kIsTransposed>>, fused_name}}};
  if (kIsTransposed) row.attributes.push_back(&kOutputPadding);
  return row;
}

}  // namespace

std::vector<Operation> conv_nd_rows() {
  return {
      conv_row<1, false>("conv1d", "conv1d_fused", "Convolve along one axis",
                         "signal.npy taps.npy --padding 1 -o y.npy"),
      conv_row<3, false>("conv3d", "conv3d_fused", "Convolve along three axes", "x.npy cube.npy --padding 1 -o y.npy"),
      conv_row<1, true>("conv_transpose1d", "conv_transpose1d_fused", "A transposed convolution along one axis",
                        "signal.npy taps.npy --stride 2 -o y.npy"),
      conv_row<2, true>("conv_transpose2d", "conv_transpose2d_fused", "A transposed convolution along two axes",
                        "dy.npy w.npy --stride 2 -o y.npy"),
      conv_row<3, true>("conv_transpose3d", "conv_transpose3d_fused", "A transposed convolution along three axes",
                        "x.npy cube.npy --stride 2 -o y.npy"),
  };
}

}  // namespace samebits::operations
