#include "reference/ops/checks.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

namespace samebits::reference {

std::string to_text(const Extents& extents) {
  std::string text;
  for (const std::int64_t extent : extents) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '[' + text + ']';
}

void reject(const std::string& argument, const std::string& value, const std::string& rule) {
  throw Rejected(argument + " is " + value + ", but " + rule);
}

void check_range(const std::string& argument, std::int64_t value, std::int64_t lowest, std::int64_t highest) {
  if (value < lowest) reject(argument, std::to_string(value), "it must be at least " + std::to_string(lowest));
  if (value > highest) reject(argument, std::to_string(value), "it must be at most " + std::to_string(highest));
}

void check_group(std::int64_t group) { check_range("group", group, 1, std::int64_t{1} << 62); }

std::int64_t element_count(const Extents& shape, const char* argument) {
  constexpr std::int64_t kMostElements = std::int64_t{1} << 40;
  check_range(std::string("the rank of ") + argument, std::ssize(shape), 0, 64);
  std::int64_t nonzero_product = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) reject(argument, to_text(shape), "no extent may be negative");
    if (extent > kMostElements / nonzero_product) {
      reject(argument, to_text(shape), "its nonzero extents may multiply to at most 2^40");
    }
    if (extent > 0) nonzero_product *= extent;
  }
  return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : nonzero_product;
}

void check_not_negative(const char* argument, float value) {
  if (std::isfinite(value) && value >= 0.0F) return;
  std::ostringstream text;
  text << value;
  reject(argument, text.str(), "it must be finite and not negative");
}

void reject_shape(const char* argument, const Extents& shape, const std::string& rule) {
  reject(std::string("the shape of ") + argument, to_text(shape), rule);
}

void check_shape_is(const char* argument, const Extents& shape, const Extents& expected) {
  if (shape != expected) reject_shape(argument, shape, "it must be " + to_text(expected));
}

void check_length(const char* argument, const Extents& shape, std::size_t length) {
  const std::int64_t count = element_count(shape, argument);
  if (length != static_cast<std::size_t>(count)) {
    reject(std::string("the number of values in ") + argument, std::to_string(length),
           "its shape " + to_text(shape) + " holds " + std::to_string(count));
  }
}

Axes distinct_axes(const Axes& axes, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  Axes from_front;
  for (const std::int64_t axis : axes) {
    if (axis < -count || axis >= count) {
      reject("axes", to_text(axes),
             "axis " + std::to_string(axis) + " is out of range for rank " + std::to_string(rank));
    }
    from_front.push_back(axis < 0 ? axis + count : axis);
  }
  for (const std::int64_t axis : from_front) {
    if (std::count(from_front.begin(), from_front.end(), axis) > 1) {
      reject("axes", to_text(axes), "axis " + std::to_string(axis) + " may not be repeated");
    }
  }
  return from_front;
}

}  // namespace samebits::reference
