#pragma once

#include <string>

#include "properties/support/drawn_lines.hpp"
#include "properties/support/property.hpp"
#include "properties/symbolic/prove/claim.hpp"

namespace samebits::symbolic {

struct Proved {
  Findings findings;
  Trace trace;
  int excused_variants = 0;
};

// Fails unless the fast engine has the expressions of `standard` on every instruction set, for 1, 2, 3 and 7 workers
// and for usual, least and drawn tile sizes. Only a variant that excuses.hpp names may go unproved.
Proved require_proved(const operations::Case& subject, operations::Engine standard = operations::Engine::reference);

// The same for a line in the benchmark's form, which a failure names.
Proved require_proved(const std::string& line, operations::Engine standard = operations::Engine::reference);

using properties::commas;

// Inside a PROPERTY. The same in a drawn layout, order and form.
void prove_in_some_layout(operations::Case subject, bool may_take_a_form = true);
void prove_in_some_layout(const std::string& line, bool may_take_a_form = true);

}  // namespace samebits::symbolic
