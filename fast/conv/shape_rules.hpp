#pragma once

#include <cstdint>
#include <string>

#include "fast/index/conv_shape.hpp"

// The shape checks in words. fast/index decides; these only say which rule is broken, or return "" if none is.
namespace samebits::fast {

using ConvShape = index::ConvShape<std::uint64_t>;
using ShapeLimits = index::ShapeLimits<std::uint64_t>;

std::string broken_dimension_rule(const ConvShape& shape);
std::string broken_direct_rule(const ShapeLimits& limits, const ConvShape& shape, std::uint64_t input_length,
                               std::uint64_t weight_length);

}  // namespace samebits::fast
