#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "samebits/gradient.hpp"

// Parameter gradients in parts. Whoever holds some consecutive images of a batch computes the finished subtrees of the
// batch's pair tree that lie within them. The parts of any partition then merge to the whole batch's bits.
namespace samebits {

/// The images from `begin` up to, and not including, `end`, of a batch of `batch`. It may be empty.
struct ImageRange {
  std::int64_t batch = 0;  ///< The images in the whole batch: at most `kMaxElements`.
  std::int64_t begin = 0;  ///< The first image held.
  std::int64_t end = 0;    ///< One past the last image held.

  /// Whether all three numbers are equal.
  bool operator==(const ImageRange&) const = default;
};

/// The number of finished subtrees in a partial gradient of these images: 0 for none, 1 for the whole batch, and at
/// most `2 * log2(end - begin + 1)`. Throws Error unless `0 <= begin <= end <= batch`.
SAMEBITS_API std::int64_t subtree_count(const ImageRange& images);

/// What a range of images contributes to one parameter's gradient. It never changes, and its copies share their floats.
class SAMEBITS_API PartialGradient {
 public:
  /// Rebuilds a partial gradient from what its accessors gave, in this process or another. Throws Error unless
  /// `subtrees` has the shape `[subtree_count(images), element_count(shape)]`.
  PartialGradient(const Shape& shape, const ImageRange& images, std::int64_t group, Tensor subtrees,
                  Fused fused = Fused::no);
  /// Shares the floats of `other`. Moving does the same, so `other` stays whole.
  PartialGradient(const PartialGradient& other) = default;
  /// Shares the floats of `other`.
  PartialGradient& operator=(const PartialGradient& other) = default;

  /// The parameter's shape.
  const Shape& shape() const noexcept { return shape_; }
  /// The images that it stands for.
  const ImageRange& images() const noexcept { return images_; }
  /// The `group` that it was computed with; 1 where an image is a single position.
  std::int64_t group() const noexcept { return group_; }
  /// Whether it is a convolution's weight gradient in the fused order.
  Fused fused() const noexcept { return fused_; }
  /// `[subtrees, elements]`: the gradient of each finished subtree, in the order of their images.
  const Tensor& subtrees() const noexcept { return *subtrees_; }

  /// The part for the parameter's row-major elements from `begin` up to `end`, with shape `[end - begin]`. Elements
  /// merge independently, so each of several processes can merge one slice.
  PartialGradient slice(std::int64_t begin, std::int64_t end) const;

 private:
  Shape shape_;
  ImageRange images_;
  std::int64_t group_;
  Fused fused_;
  std::shared_ptr<const Tensor> subtrees_;
};

/// The part of `conv2d_bias_grad` for `images`. Here and below, the tensors hold just those images.
SAMEBITS_API PartialGradient conv2d_bias_grad_partial(const ConstView& dy, const ImageRange& images,
                                                      std::int64_t group = kDefaultGroup, const Options& options = {});

/// The part of `conv2d_weight_grad` for `images`.
SAMEBITS_API PartialGradient conv2d_weight_grad_partial(const ConstView& input, const ConstView& dy,
                                                        const ImageRange& images, const WeightGradSpec& spec,
                                                        const Options& options = {});

/// The part of `conv2d_weight_grad` for `images`, in either order.
SAMEBITS_API PartialGradient conv2d_weight_grad_partial(const ConstView& input, const ConstView& dy,
                                                        const ImageRange& images, const WeightGradSpec& spec,
                                                        Fused fused, const Options& options = {});

/// The part of `linear_bias_grad` for `images`, which lie along the first axis. A linear layer's pair tree is over its
/// rows, so if `dy` is `[N, T, O]`, the part's own `images()` counts rows: it is `images` times `T`.
SAMEBITS_API PartialGradient linear_bias_grad_partial(const ConstView& dy, const ImageRange& images,
                                                      const Options& options = {});

/// The part of `linear_weight_grad` for `images`, which count as for `linear_bias_grad_partial`.
SAMEBITS_API PartialGradient linear_weight_grad_partial(const ConstView& input, const ConstView& dy,
                                                        const ImageRange& images, const Options& options = {});

/// The part, for `images`, of the sum over the first axis of `values`, such as each image's loss. The order is that of
/// `linear_bias_grad`: each value is added to +0.0, and the images are added in pairs. The shape is the other axes.
SAMEBITS_API PartialGradient image_sum_partial(const ConstView& values, const ImageRange& images,
                                               const Options& options = {});

/// Merges parts, given in any order, whose images form one unbroken range, into the part for that range. Empty parts
/// may lie anywhere. Throws Error for no parts, a gap, an overlap, or parts that differ in more than their images.
SAMEBITS_API PartialGradient merge_partials(const std::vector<PartialGradient>& parts, const Options& options = {});

/// Merges parts, given in any order, that cover their batch, into the whole batch's gradient. Throws Error as
/// `merge_partials` does, and if images are missing at either end.
SAMEBITS_API void finish_partials(const std::vector<PartialGradient>& parts, const View& output,
                                  const Options& options = {});

/// `finish_partials` into a new tensor.
SAMEBITS_API Tensor finish_partials(const std::vector<PartialGradient>& parts, const Options& options = {});

}  // namespace samebits
