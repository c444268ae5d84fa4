#pragma once

// Drawn calls as lines of the benchmark's form, for both the properties and the symbolic runs. Each has about `size`
// steps at most. They draw, so they belong inside a PROPERTY.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace samebits::properties {

// Such as 3,1,4.
std::string commas(std::span<const std::int64_t> numbers);
inline std::string commas(std::initializer_list<std::int64_t> numbers) { return commas(std::span(numbers)); }

// Each takes the name of a row.
std::string unary_line(const std::string& name, std::int64_t size);
std::string broadcasting_line(const std::string& name, std::int64_t size);
std::string reduction_line(const std::string& name, std::int64_t size);
std::string along_axis_line(const std::string& name, std::int64_t size);
std::string norm_line(const std::string& name, std::int64_t size);
std::string conv_line(const std::string& name, std::int64_t size);
std::string pool_line(const std::string& name, std::int64_t size);

std::string attention_line(std::int64_t size);
std::string resize_line(std::int64_t size);

struct ScatterLine {
  std::string line;
  std::int64_t length;  // Of the axis that is written.
};
ScatterLine scatter_line(std::int64_t size);

}  // namespace samebits::properties
