// What the symbolic runs do not prove, and why. Anything else that they cannot follow fails the tests.
#pragma once

#include <string_view>

#include "operations/call.hpp"
#include "properties/symbolic/engine/kinds.hpp"

namespace samebits::symbolic {

// What a proof of this call assumes of every float of its inputs.
struct InputPremise {
  Kinds kinds = kAny;
  std::string_view text = {};
};
InputPremise premise_for(const operations::Call& call);

// Why no run of this call is tried. Empty if one is.
std::string_view excuse_for(const operations::Call& call);

// Why a run that was tried could not be followed, given the kernels that it started. Empty if there is no excuse.
std::string_view excuse_for(const operations::Call& call, const Trace& trace);

// Whether a proof ranges over an input's values. Masks, indices and attention's bias, whose -inf is a mask, are part of
// the case instead.
bool holds_symbols(const operations::InputInfo& input);

}  // namespace samebits::symbolic
