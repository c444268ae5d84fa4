#pragma once

#include <deque>
#include <string>

#include "operations/case_line.hpp"
#include "operations/cases.hpp"

namespace samebits::symbolic {

// The case that a line of the benchmark's form names. Its float inputs have no data, and its others hold zeros.
class NamedCase {
 public:
  explicit NamedCase(const std::string& line)
      : subject{operations::CaseLine(line).call([this](const operations::InputInfo& input, const Shape& shape) {
          return input.type == operations::ElementType::float32 ? nullptr : zeros_.emplace_back(shape).data();
        })} {}

 private:
  std::deque<IndexTensor> zeros_;

 public:
  operations::Case subject;
};

}  // namespace samebits::symbolic
