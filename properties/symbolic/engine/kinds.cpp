#include "properties/symbolic/engine/kinds.hpp"

#include <array>

namespace samebits::symbolic {
namespace {

template <class Visit>
void for_each_pair(Kinds a, Kinds b, const Visit& visit) {
  for (const Kinds first : kEachKind) {
    for (const Kinds second : kEachKind) {
      if ((a & first) != 0 && (b & second) != 0) visit(first, second);
    }
  }
}

const auto kResults = [] {
  std::array<std::array<std::array<Kinds, kAny + 1>, kAny + 1>, static_cast<int>(Op::input)> results{};
  for (std::size_t op = 0; op < results.size(); ++op) {
    for (Kinds a = 0; a <= kAny; ++a) {
      for (Kinds b = 0; b <= kAny; ++b) {
        for_each_pair(a, b, [&](Kinds first, Kinds second) {
          results[op][a][b] |= result_of_kinds(static_cast<Op>(op), first, second);
        });
      }
    }
  }
  return results;
}();

}  // namespace

Kinds result_of(Op op, Kinds a, Kinds b) { return kResults[static_cast<int>(op)][a][b]; }

Truth exceeds(Kinds a, Kinds b) {
  bool can_hold = false, can_fail = false;
  for_each_pair(a, b, [&](Kinds first, Kinds second) {
    can_hold = can_hold || exceeds_of_kinds(first, second) != Truth::never;
    can_fail = can_fail || exceeds_of_kinds(first, second) != Truth::always;
  });
  return !can_hold ? Truth::never : can_fail ? Truth::sometimes : Truth::always;
}

void narrow_operands(Op op, Kinds result, Kinds& a, Kinds& b) {
  for (const Kinds kind : kEachKind) {
    if ((result_of(op, kind, b) & result) == 0) a &= ~kind;
    if ((result_of(op, a, kind) & result) == 0) b &= ~kind;
  }
}

}  // namespace samebits::symbolic
