#include "reference/ops/elementwise.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/elementwise.hpp"

namespace samebits::operations {
namespace {

// An operation that applies a function to each element.
template <void (*kFast)(const ConstView&, const View&, const Options&), auto kReference>
Operation unary_row(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .inputs = {&kInput},
      .outputs = {{&kOutput, shape_of<kInput>}},
      .fast = [](const Call& c, const Options& options) { kFast(c[kInput], c[kOutput], options); },
      .reference = [](const Plain& p) { p.put(kOutput, kReference(p[kInput])); },
      .cases = {{each_matrix}},
  };
}

}  // namespace

std::vector<Operation> elementwise_rows() {
  return {
      unary_row<exp, reference::exp<reference::Real>>("exp", "e to the power of each element"),
      unary_row<log, reference::log<reference::Real>>("log", "The natural logarithm of each element"),
      unary_row<relu, reference::relu<reference::Real>>("relu", "Each element, or zero if it is below zero"),
  };
}

}  // namespace samebits::operations
