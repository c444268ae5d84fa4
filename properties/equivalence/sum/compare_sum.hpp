#pragma once

#include "properties/support/equivalence.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/sum.hpp"
#include "samebits/sum.hpp"

namespace samebits::properties {

template <class Input = Operand>
Outcome compare_sum(const Input& x, const SumSpec& spec) {
  const bool strict = spec.order == SumOrder::strict;
  note("axes " + (spec.axes ? to_string(*spec.axes) : "all") +
       (strict ? ", strict" : ", group " + std::to_string(spec.group)));
  reference::SumOptions plain{std::nullopt, spec.keepdims,
                              strict ? reference::SumOrder::kStrict : reference::SumOrder::kGrouped, spec.group};
  if (spec.axes) plain.axes = spec.axes->to_vector();
  return require_equivalent({
      .reference = [&] { return reference::mirrored::sum(x.plain, plain); },
      .shape = [&] { return sum_shape(x.plain.shape, spec); },
      .fast = [&](const View& output, const Options& options) { sum(x.view(), spec, output, options); },
  });
}

}  // namespace samebits::properties
