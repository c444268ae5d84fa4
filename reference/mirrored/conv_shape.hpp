// The documents' convolution shape checks on plain integers. A shape that fails them is an answer, not an error.
// Rejected is thrown for a negative number, for limits that break their own rules, and for an output extent of 2^63 or
// more.
#pragma once

#include <cstdint>

namespace samebits::reference::mirrored {

struct ConvDimensions {
  std::int64_t input_channels = 1;
  std::int64_t output_channels = 1;
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
};

struct ConvLengths {
  std::int64_t input = 0;
  std::int64_t weight = 0;
  std::int64_t bias = 0;
};

// Requires dimension <= capacity, 8 <= capacity <= 2^30 and 2 * dimension <= coordinate <= 2^31.
struct Limits {
  std::int64_t dimension = 65535;
  std::int64_t capacity = std::int64_t{1} << 30;
  std::int64_t coordinate = (std::int64_t{1} << 31) - 1;
};

inline constexpr Limits kWidestLimits{std::int64_t{1} << 30, std::int64_t{1} << 30, std::int64_t{1} << 31};

// Each field is one function of the documents, on its own: `direct` and `packed` can hold where `valid` does not.
struct ConvVerdict {
  std::int64_t output_height = 0;
  std::int64_t output_width = 0;
  bool valid = false;
  bool direct = false;
  bool packed = false;

  bool operator==(const ConvVerdict&) const = default;
};

// With the buffer lengths that the dimensions call for, however large.
ConvVerdict check_conv_shape(const ConvDimensions& dimensions, const Limits& limits = {});

ConvVerdict check_conv_buffers(const ConvDimensions& dimensions, const ConvLengths& lengths, const Limits& limits = {});

}  // namespace samebits::reference::mirrored
