#include "reference/ops/pool_nd.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "operations/windows.hpp"
#include "samebits/spatial.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kX{{"input", "A tensor whose last axes are pooled", "X"}};
constexpr Attribute<Dims> kKernel{{"kernel_size", "The cells of a window: one number, or one for each axis"}};
constexpr Attribute<Dims> kStrides{{.name = "stride", .help = "The step between windows", .if_absent = "the kernel"}};
constexpr Attribute<bool> kCeilMode{{"ceil_mode", "Add a last, partial window", false}};
constexpr Attribute<bool> kCountsPadding{{"count_include_pad", "Count the padding in each average", true}};
constexpr Attribute<Dims> kOutputSize{{"output_size", "The new extents: one number, or one for each axis"}};
constexpr Output<std::int64_t> kIndices{
    {.name = "indices", .help = "The place of each maximum among the pooled axes", .optional = true}};

struct Kind {
  std::size_t rank;
  bool is_maximum;
  bool is_adaptive;
};

template <Kind kKind>
void poolings(Cases& cases) {
  const auto add = [&](const Shape& shape, const Dims& kernel, const Dims& size, Fill fill) -> Case& {
    return cases.add()
        .with(kX, cases.input('x', shape, fill))
        .with(kKernel, last_of(kernel, kKind.rank))
        .with(kOutputSize, last_of(size, kKind.rank));
  };
  if (!cases.fixed()) return void(add({4, 10, 30, 70}, {3, 3, 3}, {4, 14, 33}, Fill::ordinary).with(kStrides, {2}));
  add({2, 5, 6, 23}, {2, 3, 4}, {2, 4, 10}, Fill::ordinary).with(kStrides, {2}).with(kPaddings, {1});
  add({3, 4, 3, 9}, {2, 2, 3}, {5, 2, 4}, Fill::ties)
      .with(kCeilMode, true)
      .with(kPaddings, {1})
      .with(kCountsPadding, false);
  Case& last = add({6, 7, 31}, {3, 2, 3}, {1, 3, 7}, Fill::special).with(kDilations, {2});
  if (kKind.is_maximum) last.with(kIndices);
}

template <Kind kKind>
PoolSpecNd spec_of(const Call& c) {
  if (kKind.is_adaptive) return {.rank = kKind.rank, .output_size = c[kOutputSize]};
  PoolSpecNd spec{kKind.rank, c[kKernel], c.find(kStrides).value_or(Dims()), c[kPaddings], {1}, c[kCeilMode]};
  if (kKind.is_maximum) spec.dilation = c[kDilations];
  if (!kKind.is_maximum && !c[kCountsPadding]) spec.divisor = Divisor::exclude_padding;
  return spec;
}

void plain_pooling(const Plain& p, const Kind& kind) {
  const reference::Tensor x = p[kX];
  if (x.shape.size() < kind.rank) reference::reject_shape("x", x.shape, "it has too few axes");
  std::vector<reference::Spans> axes;
  for (std::size_t axis = 0; axis < kind.rank; ++axis) {
    const std::int64_t extent = x.shape[x.shape.size() - kind.rank + axis];
    if (kind.is_adaptive) {
      axes.push_back(
          reference::adaptive_spans(extent, reference::for_each_axis("output_size", p[kOutputSize], kind.rank)[axis]));
      continue;
    }
    const reference::Extents stride = p.find(kStrides).value_or(reference::Extents());
    const auto windows = reference::window_axes(kind.rank, p[kKernel], stride.empty() ? p[kKernel] : stride,
                                                p[kPaddings], kind.is_maximum ? p[kDilations] : reference::Extents{1});
    axes.push_back(reference::sliding_spans(extent, windows[axis], p[kCeilMode], kind.is_maximum || p[kCountsPadding]));
  }
  p.put(kOutput, kind.is_maximum ? reference::max_pool_nd(x, axes) : reference::avg_pool_nd(x, axes));
  if (kind.is_maximum && p.call.has(kIndices)) p.put(kIndices, reference::max_pool_nd_indices(x, axes));
}

template <Kind kKind>
Operation pool_row(std::string_view name, std::string_view summary) {
  const auto shape = [](const Call& c) { return pool_nd_shape(c[kX].shape(), spec_of<kKind>(c)); };
  Operation row{.name = name,
                .summary = summary,
                .example = kKind.is_adaptive ? "x.npy --output-size 3 -o y.npy" : "x.npy --kernel-size 2 -o y.npy",
                .inputs = {&kX},
                .attributes = {&kKernel, &kStrides, &kPaddings, &kCeilMode, &kCountsPadding},
                .outputs = {{&kOutput, shape}},
                .fast =
                    [](const Call& c, const Options& options) {
                      kKind.is_maximum ? max_pool_nd(c[kX], spec_of<kKind>(c), c[kOutput], c.find(kIndices), options)
                                       : avg_pool_nd(c[kX], spec_of<kKind>(c), c[kOutput], options);
                    },
                .reference = [](const Plain& p) { plain_pooling(p, kKind); },
                .cases = {{poolings<kKind>}}};
  if (kKind.is_maximum) row.attributes = {&kKernel, &kStrides, &kPaddings, &kDilations, &kCeilMode};
  if (kKind.is_maximum) row.outputs.push_back({&kIndices, shape});
  if (kKind.is_adaptive) row.attributes = {&kOutputSize};
  return row;
}

}  // namespace

std::vector<Operation> pool_nd_rows() {
  return {
      pool_row<Kind{1, true, false}>("max_pool1d", "The maximum of each window along one axis"),
      pool_row<Kind{3, true, false}>("max_pool3d", "The maximum of each window along three axes"),
      pool_row<Kind{1, false, false}>("avg_pool1d", "The average of each window along one axis"),
      pool_row<Kind{3, false, false}>("avg_pool3d", "The average of each window along three axes"),
      pool_row<Kind{1, true, true}>("adaptive_max_pool1d", "The maximum of each adaptive window along one axis"),
      pool_row<Kind{2, true, true}>("adaptive_max_pool2d", "The maximum of each adaptive window along two axes"),
      pool_row<Kind{3, true, true}>("adaptive_max_pool3d", "The maximum of each adaptive window along three axes"),
      pool_row<Kind{1, false, true}>("adaptive_avg_pool1d", "The average of each adaptive window along one axis"),
      pool_row<Kind{3, false, true}>("adaptive_avg_pool3d", "The average of each adaptive window along three axes"),
  };
}

}  // namespace samebits::operations
