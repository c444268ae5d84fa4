#pragma once

#include <optional>
#include <span>
#include <vector>

#include "properties/symbolic/engine/terms.hpp"

namespace samebits::symbolic {

// Which NaN a cell holds, if its value is one.
enum class NanBits {
  copied,     // An input's own, or those that the generic pooling's function gave.
  canonical,  // 0x7fc00000.
  any,        // Whichever this CPU makes.
};

struct Cell {
  Term term;
  NanBits nan;
};

// The normal form of each of these words of a tape. The tape's premises hold for it, and stay in `terms` for the next
// tape. Nothing, if they contradict each other: no input then takes this path.
std::optional<std::vector<Cell>> normal_forms(const Tape& tape, std::span<const Word> words, Terms& terms);

// Whether the two hold the same bits for all inputs that meet the premises.
bool same_bits(const Cell& a, const Cell& b, Terms& terms);

}  // namespace samebits::symbolic
