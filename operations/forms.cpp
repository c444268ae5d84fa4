#include "operations/forms.hpp"

#include <algorithm>
#include <memory>

#include "samebits/conv.hpp"
#include "samebits/error.hpp"
#include "samebits/partial.hpp"

namespace samebits::operations {
namespace {

void require_piece(const char* name, std::int64_t piece) {
  if (piece >= 1) return;
  throw Error(ErrorCode::invalid_argument, name + (" is " + std::to_string(piece)) + "; it must be at least 1");
}

ConstView images_of(const ConstView& batch, const ImageRange& images) {
  Shape shape = batch.shape();
  shape[0] = images.end - images.begin;
  return {batch.data() + batch.strides()[0] * images.begin, shape, batch.strides()};
}

// `[N, C, H, W]` or `[C, H, W]` in bands of these rows, which lie one after another.
template <class Element>
class Bands {
 public:
  Bands(const Shape& shape, std::span<const std::int64_t> rows) : cells_(shape) {
    float* next = cells_.data();
    for (const std::int64_t count : rows) {
      list_.push_back({next, count});
      next += shape.end()[-3] * count * shape.end()[-1];
    }
  }

  BasicBandedView<Element> view() const { return {list_, cells_.shape()}; }

  // Calls `visit(cells, offset, count)` for each band's part of each plane. `offset` is its place in a whole tensor.
  template <class Visit>
  void for_each_piece(const Visit& visit) {
    const Shape& shape = cells_.shape();
    const std::int64_t channels = shape.end()[-3], height = shape.end()[-2], width = shape.end()[-1];
    float* cells = cells_.data();
    std::int64_t row = 0;  // Counted through all images.
    for (const BasicBand<Element>& band : list_) {
      for (std::int64_t channel = 0; channel < channels && band.rows > 0; ++channel, cells += band.rows * width) {
        visit(cells, ((row / height * channels + channel) * height + row % height) * width, band.rows * width);
      }
      row += band.rows;
    }
  }

 private:
  Tensor cells_;
  std::vector<BasicBand<Element>> list_;
};

}  // namespace

Prepared in_parts(const Call& call, std::int64_t part_images, const Options& /*options*/) {
  require_piece("the number of images in a part", part_images);
  return {[&call, part_images](const Options& options) {
    const Shape& whole = call.inputs[0].shape();
    std::vector<PartialGradient> parts;
    Call part = call;
    for (std::int64_t end = whole[0]; end > 0; end -= part_images) {
      const ImageRange images{whole[0], std::max<std::int64_t>(end - part_images, 0), end};
      for (std::size_t index = 0; index < kMaxInputs; ++index) {
        const ConstView* input = call.inputs[index].get_if<float>();
        if (input != nullptr && input->shape().size() == whole.size()) part.inputs[index] = images_of(*input, images);
      }
      parts.push_back(call.operation().partial(part, images, options));
    }
    finish_partials(parts, call[kOutput], options);
  }};
}

Prepared with_packed_weights(const Call& call, std::int64_t /*piece*/, const Options& options) {
  const Operation& row = call.operation();
  const auto input =
      std::ranges::find_if(row.inputs, [](auto* each) { return each->packable != InputInfo::Packable::no; });
  ConstView weights = *call.inputs[call.slot(**input)].get_if<float>();
  if ((*input)->packable == InputInfo::Packable::transposed) weights = weights.transposed();
  // The channels of a convolution's input are its weights', once for each group.
  const Shape& images = call.inputs[0].shape();
  const bool has_groups = weights.shape().size() == 4 && weights.shape()[1] > 0 && images.size() >= 3;
  const auto packed =
      std::make_shared<PackedWeights>(weights, has_groups ? images.end()[-3] / weights.shape()[1] : 1, options);
  const auto whole = std::make_shared<Call>(call);
  whole->packed = packed.get();
  return {[packed, whole, fast = row.fast](const Options& running) { fast(*whole, running); }};
}

Prepared in_bands(const ConstView& input, std::int64_t rows, const PoolWindow& window, const View& output,
                  const BandedPooling& pool) {
  require_piece("the number of rows in a band", rows);
  const Shape& shape = input.shape();
  const std::int64_t images = shape.size() == 4 ? shape[0] : 1, height = shape.end()[-2];
  std::vector<std::int64_t> cuts;
  for (std::int64_t image = 0; image < images; ++image) {
    for (std::int64_t top = 0; top < height; top += rows) cuts.push_back(std::min(rows, height - top));
  }
  const auto to = std::make_shared<Bands<float>>(output.shape(), pool2d_band_rows(shape, cuts, window));
  const auto from = std::make_shared<Bands<const float>>(shape, cuts);
  from->for_each_piece([whole = Tensor(input)](float* cells, std::int64_t offset, std::int64_t count) {
    std::copy_n(whole.data() + offset, count, cells);
  });
  const auto gather = [whole = output.data()](const float* cells, std::int64_t offset, std::int64_t count) {
    std::copy_n(cells, count, whole + offset);
  };
  return {[=](const Options& options) { pool(from->view(), to->view(), options); },
          [=] { to->for_each_piece(gather); }};
}

}  // namespace samebits::operations
