// The cases of `samebits verify`. Their inputs come from integer arithmetic alone, so they are the same everywhere.
#pragma once

#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "cli/engines/computation.hpp"

namespace samebits::cli {

enum class CaseSet {
  fixed,   // Small. digests.txt pins their results, so an operation's list never changes once it is released.
  layers,  // The sizes of real layers, and whatever else it takes to reach every kernel. Free to change.
};

enum class Fill {
  ordinary,  // Either sign, from 2^-7 to 2^9, with all fraction bits in use.
  positive,  // Ordinary, without the sign.
  tiny,      // Subnormals and the least normal numbers.
  ties,      // Only zeros and ones of both signs, and -inf.
  special,   // Ordinary, with a few NaNs, infinities, zeros and largest numbers.
};

// Computations, and the inputs that they read.
class Cases {
 public:
  explicit Cases(CaseSet set) : set_(set) {}
  Cases(const Cases&) = delete;
  Cases& operator=(const Cases&) = delete;

  CaseSet set() const { return set_; }
  const std::vector<Computation>& computations() const { return computations_; }

  // The values depend on the arguments alone, and not on what was generated before.
  ConstView input(char role, const Shape& shape, Fill fill = Fill::ordinary);
  void add(Computation computation) { computations_.push_back(std::move(computation)); }

 private:
  CaseSet set_;
  std::deque<Tensor> inputs_;
  std::vector<Computation> computations_;
};

struct Operation {
  std::string_view name;
  void (*add_cases)(Cases& cases);
};

// In the order of digests.txt.
std::span<const Operation> operations();

}  // namespace samebits::cli
