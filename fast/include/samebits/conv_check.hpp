#pragma once

#include <cstdint>
#include <string>

#include "samebits/export.hpp"

namespace samebits {

/// One image's convolution with a square kernel, as the specification's shape checks see it.
struct ConvDimensions {
  std::uint64_t input_channels = 0;   ///< Channels of the image.
  std::uint64_t output_channels = 0;  ///< Channels of the result.
  std::uint64_t height = 0;           ///< Rows of the image.
  std::uint64_t width = 0;            ///< Columns of the image.
  std::uint64_t kernel = 0;           ///< Rows, and columns, of the kernel.
  std::uint64_t stride = 1;           ///< The step between windows.
  std::uint64_t padding = 0;          ///< Cells added on each side.
};

/// The numbers of elements in a convolution's buffers.
struct ConvLengths {
  std::uint64_t input = 0;   ///< Of one image.
  std::uint64_t weight = 0;  ///< Of all weights.
  std::uint64_t bias = 0;    ///< Of the bias.
};

/// The envelope that the shape checks hold a convolution to. The defaults are the specification's.
struct MachineLimits {
  std::uint32_t dimension = 65535;            ///< The largest single dimension.
  std::uint32_t capacity = 1U << 30;          ///< The most elements in one buffer; at least 8.
  std::uint32_t coordinate = (1U << 31) - 1;  ///< The largest coordinate in a padded plane.
};

/// The widest limits that the specification allows. `conv2d` admits what they admit.
inline constexpr MachineLimits kWidestLimits{1U << 30, 1U << 30, 1U << 31};

/// The answer of the shape checks. As in the specification, `direct` and `packed` do not look at `valid`.
struct ConvCheck {
  std::uint64_t output_height = 0;  ///< Rows of the result.
  std::uint64_t output_width = 0;   ///< Columns of the result.
  bool valid = false;               ///< The dimensions are positive, the kernel fits, and the lengths agree.
  bool direct = false;              ///< The direct route stays within the limits.
  bool packed = false;              ///< The route through packed panels does too.
  std::string failed_rule;          ///< The first rule that fails, with its values; empty if all hold.
};

/// Runs the shape checks. A rejected shape is an answer; it throws Error only for a dimension above 2^32 - 1, or for
/// limits that the specification does not allow.
SAMEBITS_API ConvCheck check_conv(const ConvDimensions& dimensions, const ConvLengths& lengths,
                                  const MachineLimits& limits = {});

/// `check_conv` with the lengths that the dimensions imply.
SAMEBITS_API ConvCheck check_conv(const ConvDimensions& dimensions, const MachineLimits& limits = {});

}  // namespace samebits
