#include "reference/ops/resize.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"

namespace samebits::operations {
namespace {

// PyTorch names the linear mode by its number of axes. Here each of those words fits any number.
enum class Mode { nearest, nearest_exact, linear, bilinear, trilinear, bicubic };
constexpr std::string_view kModes[] = {"nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic"};

constexpr Input<> kX{{"input", "[N, C], and then one, two or three axes to resize", "X"}};
constexpr Attribute<Dims> kSize{
    {.name = "size", .help = "The new extents: one number, or one for each axis", .if_absent = "by the factors"}};
constexpr Attribute<ScaleFactors> kFactors{
    {.name = "scale_factor", .help = "What to multiply the extents by", .if_absent = "by the size"}};
constexpr Attribute<Mode> kMode{{.name = "mode", .help = "How a cell is made from its neighbours", .words = kModes}};
constexpr Attribute<bool> kAlignCorners{
    {"align_corners", "Keep the middles of the first and last cells in place", false}};
constexpr Attribute<bool> kAntialias{{"antialias", "Widen the filter where an axis shrinks", false}};

void resizes(Cases& cases) {
  const auto add = [&](const Shape& shape, Mode mode, Fill fill = Fill::ordinary) -> Case& {
    return cases.add().with(kX, cases.input('x', shape, fill)).with(kMode, mode);
  };
  if (!cases.fixed()) return void(add({2, 16, 40, 40}, Mode::bilinear).with(kSize, {90, 70}));
  add({1, 2, 5, 7}, Mode::bicubic).with(kSize, {8, 19});
  add({2, 1, 3, 4, 5}, Mode::trilinear, Fill::tiny).with(kSize, {5, 4, 9}).with(kAlignCorners, true);
  add({1, 1, 35, 9}, Mode::nearest, Fill::special).with(kFactors, {1, {2.01}});
  add({1, 1, 2, 2}, Mode::nearest_exact).with(kSize, {41, 100});
  add({2, 2, 23}, Mode::linear).with(kFactors, {1, {0.7}});
  add({1, 2, 21, 30}, Mode::bicubic).with(kFactors, {2, {0.3, 1.1}}).with(kAntialias, true);
  add({1, 1, 17, 40}, Mode::bilinear, Fill::special).with(kSize, {9}).with(kAntialias, true);
}

// Both engines list their four filters in this order.
int filter_of(const Call& c) {
  return c[kMode] == Mode::bicubic ? 3 : static_cast<int>(std::min(c[kMode], Mode::linear));
}

ResizeSpec spec_of(const Call& c) {
  return {c.find(kSize).value_or(Dims()), c[kFactors], static_cast<Interpolation>(filter_of(c)), c[kAlignCorners],
          c[kAntialias]};
}

void plain_resize(const Plain& p) {
  const ScaleFactors factors = p[kFactors];
  p.put(kOutput, reference::interpolate(p[kX], {p.find(kSize).value_or(reference::Extents()),
                                                {factors.values.begin(), factors.values.begin() + factors.count},
                                                static_cast<reference::Filter>(filter_of(p.call)),
                                                p[kAlignCorners],
                                                p[kAntialias]}));
}

}  // namespace

std::vector<Operation> resize_rows() {
  return {{
      .name = "interpolate",
      .summary = "Resize signals, images or volumes",
      .example = "x.npy --scale-factor 1.5 --mode bilinear -o y.npy",
      .inputs = {&kX},
      .attributes = {&kSize, &kFactors, &kMode, &kAlignCorners, &kAntialias},
      .outputs = {{&kOutput, [](const Call& c) { return interpolate_shape(c[kX].shape(), spec_of(c)); }}},
      .fast = [](const Call& c, const Options& options) { interpolate(c[kX], spec_of(c), c[kOutput], options); },
      .reference = plain_resize,
      .cases = {{resizes}},
  }};
}

}  // namespace samebits::operations
