// A linear layer is a 1x1 convolution of images that have one cell.
#include "reference/ops/checks.hpp"
#include "reference/ops/conv.hpp"

namespace samebits::reference {
namespace {

Tensor as_images(const char* argument, const Tensor& matrix) {
  if (matrix.shape.size() != 2) {
    reject(std::string("the shape of ") + argument, to_text(matrix.shape), "it must have two axes");
  }
  return {{matrix.shape[0], matrix.shape[1], 1, 1}, matrix.values};
}

Tensor as_matrix(Tensor images) {
  images.shape.resize(2);
  return images;
}

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias, const Progress& progress) {
  return as_matrix(conv2d(as_images("x", x), as_images("weight", weight), bias, {}, 1, progress));
}

Tensor linear_bias_gradient(const Tensor& dy, const Progress& progress) {
  return bias_gradient(as_images("dy", dy), kDefaultGroup, progress);
}

Tensor linear_weight_gradient(const Tensor& x, const Tensor& dy, const Progress& progress) {
  return as_matrix(weight_gradient(as_images("x", x), as_images("dy", dy), {}, 1, kDefaultGroup, progress));
}

Tensor linear_input_gradient(const Tensor& dy, const Tensor& weight, const Progress& progress) {
  return as_matrix(input_gradient(as_images("dy", dy), as_images("weight", weight), 1, 1, {}, 1, progress));
}

}  // namespace samebits::reference
