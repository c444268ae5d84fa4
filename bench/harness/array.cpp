#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <stdexcept>

#include "bench/harness/problem.hpp"

namespace bench {
namespace {

constexpr std::int64_t kMostElements = std::int64_t{1} << 30;

// Knuth's 64-bit congruential generator; std::mt19937 would take longer than the timings of the large cases.
class Bits {
 public:
  using result_type = std::uint32_t;
  explicit Bits(std::uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<result_type>(state_ >> 32);
  }

 private:
  std::uint64_t state_;
};

void transpose_each(const float* from, float* to, std::int64_t count, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t matrix = 0; matrix < count; ++matrix, from += rows * columns) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row) *to++ = from[row * columns + column];
    }
  }
}

}  // namespace

Array::Array(Extents shape, std::int64_t element_bytes) : shape_(std::move(shape)), size_(1) {
  for (const std::int64_t extent : shape_) {
    if (extent < 1 || extent > kMostElements / size_) {
      throw std::invalid_argument("a tensor must hold from 1 to 2^30 elements");
    }
    size_ *= extent;
  }
  size_ = (size_ * element_bytes + 3) / 4;
  std::size_t bytes = (static_cast<std::size_t>(size_) * sizeof(float) + 63) / 64 * 64;
  void* memory = std::aligned_alloc(64, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  data_.reset(static_cast<float*>(memory), std::free);
  if (std::align(4096, 4096, memory, bytes) != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
}

Array Array::copy() const {
  Array twin({size_});
  twin.shape_ = shape_;
  std::memcpy(twin.data(), data(), values().size_bytes());
  return twin;
}

Array make_data(const Extents& shape, const std::string& kind, std::uint64_t seed) {
  const Array array(shape);
  Bits bits(seed);
  std::normal_distribution<float> normal;
  const auto uniform = [&] { return static_cast<float>(bits() >> 8) * 0x1p-24F; };
  const auto fill = [&](auto next) { std::generate_n(array.data(), array.size(), next); };
  if (kind == "signed") {
    fill([&] { return (uniform() - 0.5F) * 1.9F; });
  } else if (kind == "uniform") {
    fill(uniform);
  } else if (kind == "relu") {
    fill([&] { return std::max(normal(bits), 0.0F); });
  } else if (kind == "pixels") {
    fill([&] { return static_cast<float>(bits() >> 24); });
  } else if (kind == "normal") {
    fill([&] { return normal(bits); });
  } else if (kind == "alternating") {
    fill([&, last = 0.0F]() mutable { return last = last > 0 ? -last : uniform() + 0.5F; });
  } else {
    throw std::invalid_argument("data is '" + kind +
                                "'; it must be signed, uniform, relu, pixels, normal or alternating");
  }
  return array;
}

Array to_channels_last(const Array& channels_first) {
  Extents shape = channels_first.shape();
  const std::int64_t images = shape[0], channels = shape[1];
  std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  const Array result(shape);
  transpose_each(channels_first.data(), result.data(), images, channels, result.size() / images / channels);
  return result;
}

void from_channels_last(const Array& channels_last, const Array& channels_first) {
  const std::int64_t images = channels_first.shape()[0], channels = channels_first.shape()[1];
  transpose_each(channels_last.data(), channels_first.data(), images, channels_first.size() / images / channels,
                 channels);
}

}  // namespace bench
