#include "reference/ops/pool.hpp"

#include <bit>

#include "operations/cases.hpp"
#include "operations/forms.hpp"
#include "operations/plain.hpp"
#include "operations/windows.hpp"
#include "reference/mirrored/pool2d.hpp"
#include "samebits/generic_pool.hpp"
#include "samebits/pool.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kX{{"input", "A tensor of rank 2 or more; the last two axes are pooled", "X"}};
constexpr Input<> kDy{{"grad_output", "The gradient for the pooling's output", "DY"}};
constexpr Input<std::int64_t> kChosen{{"indices", "The int64 positions that the max pooling gave"}};
constexpr Output<> kMaxima{{"output", "Each window's maximum"}};
constexpr Output<std::int64_t> kIndices{{"indices", "Each maximum's position within its plane, as int64", true}};

constexpr Attribute<Size2> kKernel{
    {.name = "kernel_size", .help = "The window's cells: one number or H,W", .flag = "kernel"}};
constexpr Attribute<Size2> kStride{
    {.name = "stride", .help = "The step between windows: one number or H,W", .if_absent = "the kernel"}};
constexpr Attribute<Padding> kPadding{{"padding", "One number, H,W or TOP,LEFT,BOTTOM,RIGHT", 0}};
constexpr Attribute<bool> kCeil{{.name = "ceil_mode",
                                 .help = "Add a last, partial window if it starts inside the input",
                                 .fallback = false,
                                 .flag = "ceil"}};
constexpr Attribute<bool> kIgnoreNan{{"ignore_nan", "Pass over NaNs, which otherwise spread", false}};
constexpr Attribute<bool> kCountPadding{{.name = "count_include_pad",
                                         .help = "Count the padding's cells in the divisor",
                                         .fallback = true,
                                         .flag = "exclude-padding"}};
constexpr Attribute<Dims> kInputSize{{"input_size", "The shape of the pooling's input"}};

constexpr Idle kIdleDilation{&kDilation, [](const Call& c) { return c[kKernel] == 1 && c[kDilation] != 1; },
                             "on a kernel of one cell"};
constexpr Idle kIdleDivisor{&kCountPadding, [](const Call& c) { return c[kPadding] == 0; }, "without padding"};
constexpr Idle kIdleCeil{&kCeil, [](const Call& c) { return c.find(kStride).value_or(c[kKernel]) == 1; },
                         "at a stride of 1"};

PoolWindow window_of(const Call& c) { return {c[kKernel], c.find(kStride), c[kPadding], c[kDilation], c[kCeil]}; }

MaxPoolSpec max_spec(const Call& c) { return {window_of(c), c[kIgnoreNan] ? NanPolicy::ignore : NanPolicy::propagate}; }

AvgPoolSpec avg_spec(const Call& c) {
  return {window_of(c), c[kCountPadding] ? Divisor::include_padding : Divisor::exclude_padding};
}

Shape pooled_shape(const Call& c) { return pool2d_shape(c[kX].shape(), window_of(c)); }

std::int64_t taps(const Call& c) { return capped_product(c[kKernel].height, c[kKernel].width); }

std::int64_t pooling_steps(const Call& c) { return capped_product(element_count(pooled_shape(c)), taps(c)); }

reference::Window plain_window(const Plain& p) { return to_plain(window_of(p.call)); }

reference::Divisor plain_divisor(const Plain& p) {
  return p[kCountPadding] ? reference::Divisor::kIncludePadding : reference::Divisor::kExcludePadding;
}

// The documents have no indices, so those come from the plain loop on either engine.
template <auto kPool>
void plain_max(const Plain& p) {
  const auto nans = p[kIgnoreNan] ? reference::NanRule::kIgnore : reference::NanRule::kPropagate;
  p.put(kMaxima, kPool(p[kX], plain_window(p), nans));
  if (p.call.has(kIndices)) p.put(kIndices, reference::max_pool2d_indices(p[kX], plain_window(p), nans));
}

template <auto kPool>
void plain_average(const Plain& p) {
  p.put(kOutput, kPool(p[kX], plain_window(p), plain_divisor(p)));
}

// The mirror takes one plane at a time, through three trees.
Mirror by_planes(void (*run)(const Plain&)) {
  return {run, [](const Call& c) { return 3 * c[kX].shape().end()[-2] * c[kX].shape().end()[-1]; },
          [](const Call& c) {
            return reference::mirrored::covers_pooling(c[kX].shape().to_vector(), to_plain(window_of(c)));
          }};
}

void poolings(Cases& cases) {
  using enum Fill;
  // `second` takes the other rule for NaN and for the divisor.
  const auto add = [&](const Shape& shape, const PoolWindow& window, Fill fill = ordinary, bool second = false) {
    const ConstView x = cases.input('x', shape, fill);
    Case& added = cases.add().with(kX, x).with(kInputSize, shape).with(kIgnoreNan, second).with(kCountPadding, !second);
    added.with(kKernel, window.kernel).with(kPadding, window.padding).with(kDilation, window.dilation);
    added.with(kStride, window.stride.value_or(window.kernel)).with(kCeil, window.ceil_mode);
    added.with(kDy, cases.input('d', pool2d_shape(shape, window), fill == ties ? ordinary : fill));
    if (added.call.operation().inputs.back() != &kChosen) return;
    const MaxPoolSpec spec{window, second ? NanPolicy::ignore : NanPolicy::propagate};
    added.with(kChosen, cases.keep(max_pool2d_with_indices(x, spec).indices));
  };
  if (cases.fixed()) {
    add({2, 3, 23, 37}, {3, 2, 1}, special);
    add({2, 3, 23, 37}, {3, 2, 1, 1, true}, special, true);
    add({3, 20, 44}, {2}, ties);
    add({2, 14, 19}, {3, 1, 1}, tiny);
    add({2, 19, 7, 7}, {7});
    add({2, 17, 41}, {{2, 5}, Size2{1, 3}, {3, 0, 1, 2}, {2, 1}, true}, ordinary, true);
  } else {
    add({4, 24, 83, 85}, {3, 2, 1});
    add({1, 64, 112, 112}, {3, 2, 1});
    add({2, 512, 7, 7}, {7});
    add({64, 28, 28}, {3, 1, 1});
    add({64, 9, 9}, {3, 2});
    add({2, 40, 70}, {{9, 21}, Size2{2, 1}});
    add({1, 4, 4}, {2});                               // Too few taps for vectors.
    add({2, 16, 3}, {{6, 50}, Size2{1, 9}, {2, 55}});  // Nearly all padding.
  }
}

void poolings_with_indices(Cases& cases) {
  poolings(cases);
  for (Case& each : cases.all()) each.with(kIndices);
}

template <int kRows>
void banded_poolings(Cases& cases) {
  poolings(cases);
  for (Case& each : cases.all()) each.in_form("banded", kRows);
}

// Any other order of the folds gives other bits, and no platform's NaN rules come into it.
template <class Number>
Number mix_bits(Number accumulator, Number value) {
  const std::uint32_t mixed = std::bit_cast<std::uint32_t>(accumulator) ^ std::bit_cast<std::uint32_t>(value) >> 1;
  return std::bit_cast<Number>(mixed * 31);
}

// The generic pooling takes a C++ function, so no binding can offer it. It has a row only for these cases.
void generic_poolings(Cases& cases) {
  static constexpr float kPad = 0.1F;
  static const Operation row{
      .name = "pool2d",
      .summary = "Fold each window with a function that is neither associative nor commutative",
      .inputs = {&kX},
      .attributes = {&kKernel, &kStride, &kPadding, &kDilation, &kCeil},
      .outputs = {{&kOutput, pooled_shape}},
      .fast = [](const Call& c,
                 const Options& options) { pool2d(c[kX], window_of(c), &mix_bits<float>, kPad, c[kOutput], options); },
      .reference =
          [](const Plain& p) {
            p.put(kOutput, reference::pool2d(p[kX], plain_window(p), &mix_bits<reference::Real>, kPad));
          },
      .spec = by_planes([](const Plain& p) {
        p.put(kOutput, reference::mirrored::pool2d(p[kX], plain_window(p), &mix_bits<reference::Real>, kPad));
      }),
  };
  cases.switch_to(row);
  poolings(cases);
}

void fast_max(const Call& c, const Options& options) {
  if (c.has(kIndices)) return max_pool2d_with_indices(c[kX], max_spec(c), c[kMaxima], c[kIndices], options);
  max_pool2d(c[kX], max_spec(c), c[kMaxima], options);
}

Prepared banded_max(const Call& c, std::int64_t rows, const Options& /*options*/) {
  return in_bands(c[kX], rows, window_of(c), c[kMaxima],
                  [spec = max_spec(c)](auto& x, auto& y, auto& options) { max_pool2d(x, spec, y, options); });
}

Operation max_pool2d_row() {
  return {
      .name = "max_pool2d",
      .summary = "The maximum of each window",
      .alias = "max_pool",
      .example = "x.npy --kernel 3 --stride 2 --padding 1 --check -o y.npy",
      .title = "max pooling",
      .inputs = {&kX},
      .attributes = {&kKernel, &kStride, &kPadding, &kDilation, &kCeil, &kIgnoreNan},
      .outputs = {{&kMaxima, pooled_shape}, {&kIndices, pooled_shape}},
      .idle = {kIdleDilation, kIdleCeil},
      .fast = fast_max,
      .reference = plain_max<reference::max_pool2d<reference::Real>>,
      .spec = by_planes(plain_max<reference::mirrored::max_pool2d>),
      .forms = {{"banded", banded_max}},
      .steps = pooling_steps,
      .cases = {{poolings},
                {poolings_with_indices, "max_pool2d_with_indices"},
                {banded_poolings<5>, "max_pool2d_banded"},
                {generic_poolings, "pool2d"}},
  };
}

Prepared banded_average(const Call& c, std::int64_t rows, const Options& /*options*/) {
  return in_bands(c[kX], rows, window_of(c), c[kOutput],
                  [spec = avg_spec(c)](auto& x, auto& y, auto& options) { avg_pool2d(x, spec, y, options); });
}

Operation avg_pool2d_row() {
  return {
      .name = "avg_pool2d",
      .summary = "The average of each window",
      .alias = "avg_pool",
      .example = "x.npy --kernel 2 -o y.npy",
      .title = "average pooling",
      .inputs = {&kX},
      .attributes = {&kKernel, &kStride, &kPadding, &kDilation, &kCeil, &kCountPadding},
      .outputs = {{&kOutput, pooled_shape}},
      .idle = {kIdleDilation, kIdleCeil, kIdleDivisor},
      .fast = [](const Call& c, const Options& options) { avg_pool2d(c[kX], avg_spec(c), c[kOutput], options); },
      .reference = plain_average<reference::avg_pool2d<reference::Real>>,
      .spec = by_planes(plain_average<reference::mirrored::avg_pool2d>),
      .forms = {{"banded", banded_average}},
      .steps = pooling_steps,
      .cases = {{poolings}, {banded_poolings<2>, "avg_pool2d_banded"}},
  };
}

Operation max_pool2d_grad_row() {
  return {
      .name = "max_pool2d_grad",
      .summary = "The gradient for a max pooling's input",
      .example = "dy.npy indices.npy --input-size 2,4,16,16 -o dx.npy",
      .inputs = {&kDy, &kChosen},
      .attributes = {&kInputSize},
      .outputs = {{&kOutput, value_of<kInputSize>}},
      .fast = [](const Call& c, const Options& options) { max_pool2d_grad(c[kDy], c[kChosen], c[kOutput], options); },
      .reference =
          [](const Plain& p) { p.put(kOutput, reference::max_pool2d_grad(p[kDy], p[kChosen], p[kInputSize])); },
      .cases = {{poolings}},
  };
}

Operation avg_pool2d_grad_row() {
  return {
      .name = "avg_pool2d_grad",
      .summary = "The gradient for an average pooling's input",
      .example = "dy.npy --input-size 2,4,16,16 --kernel 2 -o dx.npy",
      .inputs = {&kDy},
      .attributes = {&kInputSize, &kKernel, &kStride, &kPadding, &kDilation, &kCeil, &kCountPadding},
      .outputs = {{&kOutput, value_of<kInputSize>}},
      .idle = {kIdleDilation, kIdleCeil, kIdleDivisor},
      .fast = [](const Call& c, const Options& options) { avg_pool2d_grad(c[kDy], avg_spec(c), c[kOutput], options); },
      .reference =
          [](const Plain& p) {
            p.put(kOutput, reference::avg_pool2d_grad(p[kDy], p[kInputSize], plain_window(p), plain_divisor(p)));
          },
      .steps = [](const Call& c) { return capped_product(c[kDy].size(), taps(c)); },
      .cases = {{poolings}},
  };
}

}  // namespace

std::vector<Operation> pool_rows() {
  return {max_pool2d_row(), avg_pool2d_row(), max_pool2d_grad_row(), avg_pool2d_grad_row()};
}

}  // namespace samebits::operations
