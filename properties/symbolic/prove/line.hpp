#pragma once

#include <deque>
#include <string>

#include "operations/case_line.hpp"
#include "operations/cases.hpp"
#include "properties/symbolic/prove/excuses.hpp"

namespace samebits::symbolic {

// The case that a line of the benchmark's form names. The inputs for symbols have no data. Its masks hold true, and its
// other inputs zeros.
class NamedCase {
 public:
  explicit NamedCase(const std::string& line)
      : subject{operations::CaseLine(line).call([this](const operations::InputInfo& input, const Shape& shape) {
          return holds_symbols(input) ? nullptr : fill_others(input, shape);
        })} {}

 private:
  const void* fill_others(const operations::InputInfo& input, const Shape& shape) {
    if (input.type == operations::ElementType::boolean)
      return others_.emplace_back(MaskTensor(shape, true)).view().data();
    return others_.emplace_back(IndexTensor(shape)).view().data();
  }

  std::deque<operations::AnyTensor> others_;

 public:
  operations::Case subject;
};

}  // namespace samebits::symbolic
