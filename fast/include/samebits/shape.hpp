#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "samebits/export.hpp"

namespace samebits {

/// The most axes that a tensor may have.
inline constexpr std::size_t kMaxRank = 64;

/// The most that the nonzero extents of a tensor may multiply to.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 40;

/// A list of up to `kMaxRank` integers, held in place so that a small call allocates nothing.
class SAMEBITS_API Dims {
 public:
  /// The type of an entry.
  using value_type = std::int64_t;

  /// The empty list: the shape of a scalar.
  Dims() noexcept {}  // Not defaulted: `Dims{}` would then clear all 64 entries.
  /// A copy of `values`. Throws Error if there are more than `kMaxRank`.
  Dims(std::span<const std::int64_t> values) {
    if (values.size() > kMaxRank) refuse_length(values.size());
    assign(values.data(), values.size());
  }
  /// The listed values.
  Dims(std::initializer_list<std::int64_t> values) : Dims(std::span(values.begin(), values.size())) {}
  /// A copy of `values`.
  Dims(const std::vector<std::int64_t>& values) : Dims(std::span(values)) {}
  /// Copies the entries in use.
  Dims(const Dims& other) noexcept { assign(other.data(), other.size_); }
  /// Copies the entries in use.
  Dims& operator=(const Dims& other) noexcept {
    assign(other.data(), other.size_);
    return *this;
  }

  /// The number of entries: a shape's rank.
  std::size_t size() const noexcept { return size_; }
  /// Whether there are no entries.
  bool empty() const noexcept { return size_ == 0; }
  /// The entries, contiguous.
  const std::int64_t* data() const noexcept { return values_.data(); }
  /// The first entry.
  const std::int64_t* begin() const noexcept { return data(); }
  /// One past the last entry.
  const std::int64_t* end() const noexcept { return data() + size_; }
  /// Entry `index`, which must be below `size()`.
  std::int64_t operator[](std::size_t index) const noexcept { return values_[index]; }
  /// Entry `index`, which must be below `size()`.
  std::int64_t& operator[](std::size_t index) noexcept { return values_[index]; }
  /// Appends `value`. Throws Error if the list is full.
  void push_back(std::int64_t value) {
    if (size_ == kMaxRank) refuse_length(size_ + 1);
    values_[size_++] = value;
  }
  /// The entries as a vector.
  std::vector<std::int64_t> to_vector() const { return {begin(), end()}; }

  /// Whether both lists hold the same entries.
  friend bool operator==(const Dims& left, const Dims& right) noexcept {
    if (left.size_ != right.size_) return false;
    for (std::size_t index = 0; index < left.size_; ++index) {
      if (left[index] != right[index]) return false;
    }
    return true;
  }

 private:
  [[noreturn]] static void refuse_length(std::size_t length);

  void assign(const std::int64_t* values, std::size_t size) noexcept {
    // The second bound keeps the compiler from making this a `rep movs`, which costs more than a tiny call.
    for (size_ = 0; size_ < size && size_ < kMaxRank; ++size_) values_[size_] = values[size_];
  }

  std::size_t size_ = 0;
  std::array<std::int64_t, kMaxRank> values_;
};

/// The extents of a row-major tensor, outermost first.
using Shape = Dims;

/// A list of axes. A negative axis counts from the end: -1 is the last.
using Axes = Dims;

/// For each axis, how many elements lie between one position and the next. A stride may be zero or negative.
using Strides = Dims;

/// The product of the extents; 1 for a scalar. Throws Error for a negative extent or a shape past `kMaxElements`.
SAMEBITS_API std::int64_t element_count(const Shape& shape);

/// The list as text, such as `[2, 3]`.
SAMEBITS_API std::string to_string(const Dims& dims);

}  // namespace samebits
