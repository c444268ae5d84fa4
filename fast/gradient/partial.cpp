#include "samebits/partial.hpp"

#include <algorithm>

#include "fast/gradient/request.hpp"

namespace samebits {
namespace {

using namespace fast;
using namespace fast::gradient;

constexpr int kBatchLevels = std::countr_zero(static_cast<std::uint64_t>(kMaxElements));

std::string text_of_images(std::int64_t begin, std::int64_t end) {
  return "images [" + std::to_string(begin) + ", " + std::to_string(end) + ")";
}

void check_images(const ImageRange& images) {
  require_range("images.batch", images.batch, 0, kMaxElements);
  if (images.begin < 0 || images.end < images.begin || images.batch < images.end) {
    refuse(ErrorCode::invalid_argument, "the range is ", text_of_images(images.begin, images.end), " of a batch of ",
           images.batch, "; it needs 0 <= begin <= end <= batch");
  }
}

void require_held(const ImageRange& images, std::int64_t held) {
  if (held == images.end - images.begin) return;
  refuse(ErrorCode::shape_mismatch, "the range is ", text_of_images(images.begin, images.end),
         "; it must be as long as the tensors' batch of ", held);
}

// The rows that these images give a linear layer, whose `dy` holds them along its first axis.
ImageRange rows_of(const ImageRange& images, const Shape& dy) {
  if (dy.size() <= 2) return images;
  check_images(images);
  require_held(images, dy[0]);
  const std::int64_t each = element_count(std::span(dy.begin() + 1, dy.end() - 1));
  if (each > 0 && images.batch > kMaxElements / each) {
    refuse(ErrorCode::limit_exceeded, "images.batch is ", images.batch, "; with dy of shape ", dy,
           " the batch may have at most 2^40 rows");
  }
  return {images.batch * each, images.begin * each, images.end * each};
}

std::vector<Range> subtrees_of(const ImageRange& images) {
  check_images(images);
  std::vector<Range> subtrees;
  for (Range rest{images.begin, images.end}; rest.size() > 0; rest.begin = subtrees.back().end) {
    subtrees.push_back(index::first_subtree(images.batch, rest, kBatchLevels));
  }
  return subtrees;
}

// A finished subtree is the whole gradient of just its images.
template <class Request>
PartialGradient partial_of(const Request& request, const ImageRange& images, const Options& options,
                           Fused fused = Fused::no) {
  return with_call(options, fused, [&](const Call& call) {
    std::vector<Range> subtrees = subtrees_of(images);
    require_held(images, request.images());
    const std::int64_t elements = element_count(request.shape);
    Tensor block = Tensor::uninitialized({std::ssize(subtrees), elements});
    for (Range& subtree : subtrees) subtree = {subtree.begin - images.begin, subtree.end - images.begin};
    request.run(call, subtrees, block.data());
    return PartialGradient(request.shape, images, request.group, std::move(block), fused);
  });
}

void require_alike(const std::vector<PartialGradient>& parts) {
  if (parts.empty()) refuse(ErrorCode::invalid_argument, "parts is empty; it must hold at least one partial gradient");
  const PartialGradient& first = parts.front();
  for (std::size_t at = 1; at < parts.size(); ++at) {
    const auto require_same = [at](ErrorCode code, const char* name, const auto& value, const auto& first_value) {
      if (value == first_value) return;
      refuse(code, "parts[", at, "] has ", name, " ", value, "; it must have ", first_value, ", as parts[0] does");
    };
    require_same(ErrorCode::shape_mismatch, "shape", parts[at].shape(), first.shape());
    require_same(ErrorCode::invalid_argument, "batch", parts[at].images().batch, first.images().batch);
    require_same(ErrorCode::invalid_argument, "group", parts[at].group(), first.group());
    require_same(ErrorCode::invalid_argument, "fused", parts[at].fused() == Fused::yes, first.fused() == Fused::yes);
  }
}

// The additions that join some parts.
class Merge {
 public:
  explicit Merge(const std::vector<PartialGradient>& parts) {
    require_alike(parts);
    elements_ = element_count(parts.front().shape());
    std::vector<const PartialGradient*> ordered;
    for (const PartialGradient& part : parts) {
      if (part.images().begin < part.images().end) ordered.push_back(&part);
    }
    std::sort(ordered.begin(), ordered.end(),
              [](const auto* a, const auto* b) { return a->images().begin < b->images().begin; });
    images_ = ordered.empty() ? parts.front().images() : ordered.front()->images();
    images_.end = images_.begin;
    for (const PartialGradient* part : ordered) append(*part);
  }

  const ImageRange& images() const { return images_; }
  Shape result_shape() const { return {std::ssize(stack_), elements_}; }

  void run(const Call& call, float* output) const {
    if (elements_ > 0 && !stack_.empty()) run_merge(call, steps_, elements_, static_cast<int>(stack_.size()), output);
  }

 private:
  void append(const PartialGradient& part) {
    const ImageRange& next = part.images();
    if (next.begin > images_.end) {
      refuse(ErrorCode::invalid_argument, "parts has a gap: none holds ", text_of_images(images_.end, next.begin));
    }
    if (next.begin < images_.end) {
      refuse(ErrorCode::invalid_argument, "parts has an overlap: more than one holds ",
             text_of_images(next.begin, std::min(next.end, images_.end)));
    }
    images_.end = next.end;
    const float* row = part.subtrees().data();
    for (Range subtree : subtrees_of(next)) {
      const auto top = static_cast<int>(stack_.size());
      for (; !stack_.empty() && index::are_siblings(next.batch, stack_.back(), subtree); stack_.pop_back()) {
        subtree.begin = stack_.back().begin;
      }
      steps_.push_back({row, {top, static_cast<int>(stack_.size())}});
      stack_.push_back(subtree);
      row += elements_;
    }
  }

  ImageRange images_;
  std::int64_t elements_;
  std::vector<Range> stack_;
  std::vector<MergeStep> steps_;
};

void require_whole_batch(const ImageRange& images) {
  if (images.end - images.begin == images.batch) return;
  refuse(ErrorCode::invalid_argument, "parts holds ", text_of_images(images.begin, images.end),
         "; it must hold the whole batch of ", images.batch);
}

}  // namespace

std::int64_t subtree_count(const ImageRange& images) { return std::ssize(subtrees_of(images)); }

PartialGradient::PartialGradient(const Shape& shape, const ImageRange& images, std::int64_t group, Tensor subtrees,
                                 Fused fused)
    : shape_(shape), images_(images), group_(group), fused_(fused) {
  require_range("group", group, 1, kMaxGroup);
  const Shape expected{subtree_count(images), count_elements("the parameter", shape)};
  if (subtrees.shape() != expected) {
    refuse(ErrorCode::shape_mismatch, "subtrees has shape ", subtrees.shape(), "; a parameter of shape ", shape,
           " over ", text_of_images(images.begin, images.end), " of a batch of ", images.batch, " needs ", expected);
  }
  subtrees_ = std::make_shared<const Tensor>(std::move(subtrees));
}

PartialGradient PartialGradient::slice(std::int64_t begin, std::int64_t end) const {
  const std::int64_t count = subtrees_->shape()[0];
  const std::int64_t elements = subtrees_->shape()[1];
  if (begin < 0 || end < begin || elements < end) {
    refuse(ErrorCode::invalid_argument, "the slice is [", begin, ", ", end,
           "); it needs 0 <= begin <= end <= ", elements);
  }
  Tensor block = Tensor::uninitialized({count, end - begin});
  for (std::int64_t row = 0; row < count; ++row) {
    std::copy_n(subtrees_->data() + row * elements + begin, end - begin, block.data() + row * (end - begin));
  }
  return {{end - begin}, images_, group_, std::move(block), fused_};
}

PartialGradient conv2d_bias_grad_partial(const ConstView& dy, const ImageRange& images, std::int64_t group,
                                         const Options& options) {
  return partial_of(BiasRequest::of_conv(dy, group), images, options);
}

PartialGradient conv2d_weight_grad_partial(const ConstView& input, const ConstView& dy, const ImageRange& images,
                                           const WeightGradSpec& spec, const Options& options) {
  return partial_of(WeightRequest::of_conv(input, dy, spec), images, options);
}

PartialGradient conv2d_weight_grad_partial(const ConstView& input, const ConstView& dy, const ImageRange& images,
                                           const WeightGradSpec& spec, Fused fused, const Options& options) {
  return partial_of(WeightRequest::of_conv(input, dy, spec), images, options, fused);
}

PartialGradient linear_bias_grad_partial(const ConstView& dy, const ImageRange& images, const Options& options) {
  const BiasRequest request = BiasRequest::of_linear(dy);
  return partial_of(request, rows_of(images, dy.shape()), options);
}

PartialGradient linear_weight_grad_partial(const ConstView& input, const ConstView& dy, const ImageRange& images,
                                           const Options& options) {
  const WeightRequest request = WeightRequest::of_linear(input, dy);
  return partial_of(request, rows_of(images, dy.shape()), options);
}

PartialGradient image_sum_partial(const ConstView& values, const ImageRange& images, const Options& options) {
  return partial_of(BiasRequest::of_values(values), images, options);
}

PartialGradient merge_partials(const std::vector<PartialGradient>& parts, const Options& options) {
  return with_call(options, [&](const Call& call) {
    const Merge merge(parts);
    Tensor block = Tensor::uninitialized(merge.result_shape());
    merge.run(call, block.data());
    return PartialGradient(parts.front().shape(), merge.images(), parts.front().group(), std::move(block),
                           parts.front().fused());
  });
}

void finish_partials(const std::vector<PartialGradient>& parts, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Merge merge(parts);
    require_whole_batch(merge.images());
    for (const PartialGradient& part : parts) {
      checked_output("output", output, part.shape(), {checked_input("a part", part.subtrees().view())});
    }
    if (merge.images().batch == 0) std::fill_n(output.data(), output.size(), 0.0F);
    merge.run(call, output.data());
  });
}

Tensor finish_partials(const std::vector<PartialGradient>& parts, const Options& options) {
  require_alike(parts);
  Tensor output = Tensor::uninitialized(parts.front().shape());
  finish_partials(parts, output, options);
  return output;
}

}  // namespace samebits
