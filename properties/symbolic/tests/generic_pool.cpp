#include "properties/symbolic/tests/generic_pool.hpp"

#include "operations/plain.hpp"
#include "operations/windows.hpp"
#include "reference/mirrored/pool2d.hpp"
#include "samebits/generic_pool.hpp"
#include "samebits/pool.hpp"

namespace samebits::symbolic {
namespace {

using namespace operations;
using reference::Real;

constexpr Input<> kPad{{"pad", "One number"}};
constexpr Attribute<Size2> kKernel{{"kernel_size", ""}}, kStride{{"stride", ""}};
constexpr Attribute<Padding> kPadding{{"padding", ""}};
constexpr Attribute<bool> kCeil{{"ceil_mode", ""}};

PoolWindow window_of(const Call& c) { return {c[kKernel], c[kStride], c[kPadding], c[kDilation], c[kCeil]}; }

float fold(float accumulator, float value) { return step(Op::fold, accumulator, value); }
Real plain_fold(Real accumulator, Real value) {
  return fold(static_cast<float>(accumulator), static_cast<float>(value));
}

template <auto kPool>
void plain_pool(const Plain& p) {
  p.put(kOutput, kPool(p[kInput], to_plain(window_of(p.call)), &plain_fold, p[kPad].values[0]));
}

const Operation kRow{
    .name = "any_pool2d",
    .summary = "",
    .inputs = {&kInput, &kPad},
    .attributes = {&kKernel, &kStride, &kPadding, &kDilation, &kCeil},
    .outputs = {{&kOutput, [](const Call& c) { return pool2d_shape(c[kInput].shape(), window_of(c)); }}},
    .fast =
        [](const Call& c, const Options& options) {
          pool2d(c[kInput], window_of(c), &fold, *c[kPad].data(), c[kOutput], options);
        },
    .reference = plain_pool<reference::pool2d<Real, Real (*)(Real, Real)>>,
    .spec = {plain_pool<reference::mirrored::pool2d<Real, Real (*)(Real, Real)>>},
};

}  // namespace

Case generic_pooling(const ConstView& input, const PoolWindow& window) {
  Case made{Call(kRow)};
  made.with(kInput, input).with(kPad, ConstView(nullptr, Shape{})).with(kKernel, window.kernel);
  made.with(kStride, window.stride.value_or(window.kernel)).with(kPadding, window.padding);
  return made.with(kDilation, window.dilation).with(kCeil, window.ceil_mode);
}

}  // namespace samebits::symbolic
