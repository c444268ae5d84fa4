#pragma once

#include <functional>
#include <string>

#include "properties/symbolic/engine/normal_forms.hpp"

namespace samebits::symbolic {

struct Side {
  std::string name;  // Such as "the reference".
  Cell cell;
};

// Where two cells that are not the same part: the first step of each that the other never takes.
std::string explain(const Terms& terms, const Side& first, const Side& second,
                    const std::function<std::string(Id)>& name_of_input);

}  // namespace samebits::symbolic
