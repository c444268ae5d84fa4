#include "samebits/arithmetic.hpp"

#include "fast/elementwise/plan.hpp"

namespace samebits {

using fast::MapFunction;

Shape broadcast_shape(const Shape& input, const Shape& other) {
  fast::count_elements("input", input);
  fast::count_elements("other", other);
  Shape result = input.size() < other.size() ? other : input;
  for (std::size_t back = 1; back <= std::min(input.size(), other.size()); ++back) {
    const std::int64_t left = input[input.size() - back], right = other[other.size() - back];
    if (left != right && left != 1 && right != 1) {
      fast::refuse(ErrorCode::shape_mismatch, "the shapes are ", input, " and ", other,
                   "; counted from the last, their extents must be equal or 1");
    }
    result[result.size() - back] = left == 1 ? right : left;
  }
  fast::count_elements("the result", result);
  return result;
}

#define SAMEBITS_DEFINE(name, kernel, Element)                                                          \
  void name(const ConstView& input, const ConstView& other, const BasicView<Element>& output,           \
            const Options& options) {                                                                   \
    fast::map(fast::kernels::kernel, {MapFunction::name}, {{"input", input}, {"other", other}},         \
              broadcast_shape(input.shape(), other.shape()), output, options);                          \
  }                                                                                                     \
  BasicTensor<Element> name(const ConstView& input, const ConstView& other, const Options& options) {   \
    return fast::new_result<Element>(broadcast_shape(input.shape(), other.shape()),                     \
                                     [&](const auto& output) { name(input, other, output, options); }); \
  }

SAMEBITS_DEFINE(add, binary_elements, float)
SAMEBITS_DEFINE(sub, binary_elements, float)
SAMEBITS_DEFINE(mul, binary_elements, float)
SAMEBITS_DEFINE(div, binary_elements, float)
SAMEBITS_DEFINE(pow, binary_elements, float)
SAMEBITS_DEFINE(maximum, binary_elements, float)
SAMEBITS_DEFINE(minimum, binary_elements, float)
SAMEBITS_DEFINE(eq, compare_elements, bool)
SAMEBITS_DEFINE(ne, compare_elements, bool)
SAMEBITS_DEFINE(lt, compare_elements, bool)
SAMEBITS_DEFINE(le, compare_elements, bool)
SAMEBITS_DEFINE(gt, compare_elements, bool)
SAMEBITS_DEFINE(ge, compare_elements, bool)

void where(const ConstMaskView& condition, const ConstView& input, const ConstView& other, const View& output,
           const Options& options) {
  fast::map(fast::kernels::where_elements, {MapFunction::where},
            {{"condition", condition}, {"input", input}, {"other", other}},
            broadcast_shape(condition.shape(), broadcast_shape(input.shape(), other.shape())), output, options);
}
Tensor where(const ConstMaskView& condition, const ConstView& input, const ConstView& other, const Options& options) {
  return fast::new_result(broadcast_shape(condition.shape(), broadcast_shape(input.shape(), other.shape())),
                          [&](const View& output) { where(condition, input, other, output, options); });
}

}  // namespace samebits
