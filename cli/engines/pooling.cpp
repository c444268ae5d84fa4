#include <bit>

#include "cli/engines/operations.hpp"
#include "cli/engines/single.hpp"
#include "reference/mirrored/pool2d.hpp"

namespace samebits::cli::bind {
namespace {

reference::NanRule plain_rule(NanPolicy nan) {
  return nan == NanPolicy::ignore ? reference::NanRule::kIgnore : reference::NanRule::kPropagate;
}

reference::Divisor plain_rule(Divisor divisor) {
  return divisor == Divisor::exclude_padding ? reference::Divisor::kExcludePadding
                                             : reference::Divisor::kIncludePadding;
}

bool covered(const ConstView& x, const PoolWindow& window) {
  return reference::mirrored::covers_pooling(x.shape().to_vector(), plain(window));
}

// A copy of `[N, C, H, W]` or `[C, H, W]`, cut into bands of `rows` rows.
class Bands {
 public:
  Bands(const ConstView& x, std::int64_t rows) : shape_(x.shape()) {
    const std::int64_t channels = shape_.end()[-3], height = shape_.end()[-2], width = shape_.end()[-1];
    cells_.reserve(x.size());  // So the bands never move.
    for (const float* image = x.data(); image != x.data() + x.size(); image += channels * height * width) {
      for (std::int64_t top = 0; top < height; top += rows) {
        bands_.push_back({cells_.data() + cells_.size(), std::min(rows, height - top)});
        for (std::int64_t channel = 0; channel < channels; ++channel) {
          const float* first = image + (channel * height + top) * width;
          cells_.insert(cells_.end(), first, first + bands_.back().rows * width);
        }
      }
    }
  }

  ConstBandedView view() const { return {bands_, shape_}; }

 private:
  Shape shape_;
  std::vector<float> cells_;
  std::vector<ConstBand> bands_;
};

// Any other order of the folds gives other bits, and no platform's NaN rules come into it.
float mix_bits(float accumulator, float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(accumulator) ^ std::bit_cast<std::uint32_t>(value) >> 1) *
                              31);
}

}  // namespace

Computation max_pool(const ConstView& x, const MaxPoolSpec& spec) {
  return single(
      "max pooling", x.shape(), pool2d_shape(x.shape(), spec.window),
      [=](const View& y, const Options& options) { max_pool2d(x, spec, y, options); },
      [=] {
        return (covered(x, spec.window)
                    ? reference::mirrored::max_pool2d
                    : reference::max_pool2d<float>)(plain(x), plain(spec.window), plain_rule(spec.nan));
      });
}

Computation max_pool_with_indices(const ConstView& x, const MaxPoolSpec& spec) {
  Computation computation = max_pool(x, spec);
  computation.has_indices = true;
  computation.fast = [=](Result& result, const Options& options) {
    max_pool2d_with_indices(x, spec, result.values, *result.indices, options);
  };
  computation.reference = [=, maxima = computation.reference](const Progress& progress) {
    Result result = maxima(progress);
    result.indices = from_plain(reference::max_pool2d_indices(plain(x), plain(spec.window), plain_rule(spec.nan)));
    return result;
  };
  return computation;
}

Computation avg_pool(const ConstView& x, const AvgPoolSpec& spec) {
  return single(
      "average pooling", x.shape(), pool2d_shape(x.shape(), spec.window),
      [=](const View& y, const Options& options) { avg_pool2d(x, spec, y, options); },
      [=] {
        return (covered(x, spec.window)
                    ? reference::mirrored::avg_pool2d
                    : reference::avg_pool2d<float>)(plain(x), plain(spec.window), plain_rule(spec.divisor));
      });
}

Computation banded_max_pool(const ConstView& x, const MaxPoolSpec& spec, std::int64_t band_rows) {
  Computation computation = max_pool(x, spec);
  computation.fast = [spec, bands = std::make_shared<Bands>(x, band_rows)](Result& result, const Options& options) {
    max_pool2d(bands->view(), spec, result.values.view(), options);
  };
  return computation;
}

Computation banded_avg_pool(const ConstView& x, const AvgPoolSpec& spec, std::int64_t band_rows) {
  Computation computation = avg_pool(x, spec);
  computation.fast = [spec, bands = std::make_shared<Bands>(x, band_rows)](Result& result, const Options& options) {
    avg_pool2d(bands->view(), spec, result.values.view(), options);
  };
  return computation;
}

Computation generic_pool(const ConstView& x, const PoolWindow& window, float pad) {
  return single(
      "generic pooling", x.shape(), pool2d_shape(x.shape(), window),
      [=](const View& y, const Options& options) { pool2d(x, window, &mix_bits, pad, y, options); },
      [=] {
        return covered(x, window) ? reference::mirrored::pool2d(plain(x), plain(window), &mix_bits, pad)
                                  : reference::pool2d(plain(x), plain(window), &mix_bits, pad);
      });
}

Computation max_pool_grad(const ConstView& x, const ConstView& dy, const MaxPoolSpec& spec) {
  return single(
      "max pooling gradient", x.shape(), x.shape(),
      [=](const View& dx, const Options& options) {
        max_pool2d_grad(dy, max_pool2d_with_indices(x, spec, options).indices, dx, options);
      },
      [=] {
        const auto indices = reference::max_pool2d_indices(plain(x), plain(spec.window), plain_rule(spec.nan));
        return reference::max_pool2d_grad(plain(dy), indices, x.shape().to_vector());
      });
}

Computation avg_pool_grad(const ConstView& dy, const AvgPoolSpec& spec, const Shape& input) {
  return single(
      "average pooling gradient", dy.shape(), input,
      [=](const View& dx, const Options& options) { avg_pool2d_grad(dy, spec, dx, options); },
      [=] {
        return reference::avg_pool2d_grad(plain(dy), input.to_vector(), plain(spec.window), plain_rule(spec.divisor));
      });
}

}  // namespace samebits::cli::bind
