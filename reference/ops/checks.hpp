// Argument checks that the operations share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "reference/ops/tensor.hpp"

namespace samebits::reference {

std::string to_text(const Extents& extents);

// Throws Rejected with "<argument> is <value>, but <rule>".
[[noreturn]] void reject(const std::string& argument, const std::string& value, const std::string& rule);

void check_range(const std::string& argument, std::int64_t value, std::int64_t lowest, std::int64_t highest);
void check_group(std::int64_t group);
void check_not_negative(const char* argument, float value);  // An infinity or a NaN is rejected as well.
[[noreturn]] void reject_shape(const char* argument, const Extents& shape, const std::string& rule);
void check_shape_is(const char* argument, const Extents& shape, const Extents& expected);
void check_length(const char* argument, const Extents& shape, std::size_t length);

template <class Element>
void check_tensor(const char* argument, const TensorOf<Element>& tensor) {
  check_length(argument, tensor.shape, tensor.values.size());
}

template <class Element>
void check_tensor(const char* argument, const TensorOf<Element>& tensor, const Extents& expected_shape) {
  check_tensor(argument, tensor);
  check_shape_is(argument, tensor.shape, expected_shape);
}

// The axes counted from the front. Rejects an axis out of range, and then a repeated one.
Axes distinct_axes(const Axes& axes, std::size_t rank);

}  // namespace samebits::reference
