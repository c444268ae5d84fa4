#include "samebits/matmul.hpp"

#include <algorithm>

#include "fast/matmul/plan.hpp"

namespace samebits {
namespace {

void check_operand(std::string_view name, const Shape& shape) {
  fast::count_elements(name, shape);
  if (shape.empty()) fast::refuse(ErrorCode::invalid_argument, name, " has shape []; it needs at least one axis");
}

}  // namespace

Shape matmul_shape(const Shape& input, const Shape& other) {
  check_operand("input", input);
  check_operand("other", other);
  const auto extent = [](const Shape& shape, std::size_t back) {
    return back < shape.size() ? shape[shape.size() - 1 - back] : 1;
  };
  if (extent(other, other.size() > 1 ? 1 : 0) != extent(input, 0)) {
    fast::refuse(ErrorCode::shape_mismatch, "other has shape ", other, "; input of shape ", input, " needs ",
                 extent(input, 0), " rows");
  }
  Shape result;
  for (std::size_t back = std::max(input.size(), other.size()); back-- > 2;) {
    const std::int64_t left = extent(input, back), right = extent(other, back);
    if (left != right && left != 1 && right != 1) {
      fast::refuse(ErrorCode::shape_mismatch, "input has shape ", input, " and other ", other,
                   "; before the last two axes, their extents must be equal or 1");
    }
    result.push_back(left == 1 ? right : left);
  }
  if (input.size() > 1) result.push_back(extent(input, 1));
  if (other.size() > 1) result.push_back(extent(other, 0));
  fast::count_elements("the result", result);
  return result;
}

void matmul(const ConstView& input, const ConstView& other, Fused fused, const View& output, const Options& options) {
  const Shape shape = matmul_shape(input.shape(), other.shape());
  fast::with_call(options, fused, [&](const fast::Call& call) {
    fast::checked_output("output", output, shape,
                         {fast::checked_input("input", input), fast::checked_input("other", other)});
    fast::matmul::run(call, input, fast::matmul::Right::of(other), nullptr, output.data());
  });
}

Tensor matmul(const ConstView& input, const ConstView& other, Fused fused, const Options& options) {
  Tensor output = Tensor::uninitialized(matmul_shape(input.shape(), other.shape()));
  matmul(input, other, fused, output, options);
  return output;
}

void matmul(const ConstView& input, const PackedWeights& other, Fused fused, const View& output,
            const Options& options) {
  linear(input, other, std::nullopt, fused, output, options);
}

Tensor matmul(const ConstView& input, const PackedWeights& other, Fused fused, const Options& options) {
  return linear(input, other, std::nullopt, fused, options);
}

}  // namespace samebits
