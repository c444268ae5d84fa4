// Expressions in normal form. Each is stored once, so two are equal exactly when their numbers are.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "properties/symbolic/engine/rules.hpp"
#include "properties/symbolic/engine/tape.hpp"
#include "samebits/tensor.hpp"

namespace samebits::symbolic {

// Four times a node's number, plus what is known of the sign of a zero. So a sum has one form wherever its +0.0 came
// in.
using Term = std::uint32_t;
inline constexpr Term kZeroAdded = 1;   // It is the node plus +0.0.
inline constexpr Term kEitherZero = 2;  // It is the node, or the other zero. It equals nothing until +0.0 is added.

constexpr bool has_zero_added(Term term) { return (term & kZeroAdded) != 0; }
constexpr bool is_either_zero(Term term) { return (term & kEitherZero) != 0; }
constexpr Term without_zero(Term term) { return term & ~(kZeroAdded | kEitherZero); }
constexpr std::uint32_t node_of(Term term) { return term / 4; }
constexpr Term term_of(std::size_t node) { return static_cast<Term>(4 * node); }

struct Node {
  Op op;
  Kinds kinds;
  Term a, b;                     // Of a constant, `a` is its bits.
  std::uint32_t first_user = 0;  // The first node whose newer operand this is.

  bool is(Op its_op, Term its_a, Term its_b) const { return op == its_op && a == its_a && b == its_b; }
};

// The library's allocator asks for huge pages, without which most of the time goes into address translation.
template <class Element>
struct LargeAllocator {
  using value_type = Element;
  LargeAllocator() = default;
  template <class Other>
  LargeAllocator(const LargeAllocator<Other>& /*other*/) {}
  Element* allocate(std::size_t count) {
    return static_cast<Element*>(detail::allocate_elements(count, sizeof(Element)));
  }
  void deallocate(Element* elements, std::size_t /*count*/) { detail::free_elements(elements); }
  bool operator==(const LargeAllocator&) const = default;
};
template <class Element>
using Large = std::vector<Element, LargeAllocator<Element>>;

class Terms {
 public:
  static constexpr Term kUnknown = term_of(kUnknownId);
  static constexpr Term input(Id id) { return term_of(id); }

  // Forgets everything. The inputs are then as on a tape, and can be of any kind.
  void reset(Id inputs, std::size_t expected_nodes);

  Term constant(Word bits);
  // The normal form of a step whose result is known to be of these kinds. They must include one that it can give.
  Term apply(Op op, Term a, Term b, Kinds known);
  // Only for speed: this product will be asked for soon.
  void expect_product(Op op, Term a, Term b) const;
  // Records a premise.
  Term narrow(Term term, Kinds known);

  // Whether the two are the same value. Two maxima in different orders can be.
  bool same_value(Term a, Term b);

  const Node& operator[](Term term) const { return nodes_[node_of(term)]; }
  Kinds kinds(Term term) const { return (*this)[term].kinds; }
  // Those that were used since the object was made.
  Rules rules() const { return rules_; }

 private:
  Term rewrite(Op op, Term a, Term b);
  Term sum(Term a, Term b);
  Term fused_sum(Term product, Term total);
  Term plus_zero(Term term);
  Term commuted(Rule rule, Op op, Term a, Term b);
  Term maximum(Term kept, Term value);
  Term nan_or(Term tested, Term otherwise);
  bool is(Op op, Term term) const { return term == without_zero(term) && (*this)[term].op == op; }
  bool is_constant(Term term, Word bits) const { return is(Op::constant, term) && (*this)[term].a == bits; }
  // The values that a maximum has met, from the last to the first.
  std::vector<Term> values_met(Term maximum) const;
  // The maximum of the same values in the order of their numbers. Nothing if one may be NaN.
  std::optional<Term> sorted_maximum(Term term);
  // That, where it is sure to have the same value, and otherwise the term itself.
  Term as_operand(Term term);

  Term by(Rule rule, Term result) {
    rules_[static_cast<std::size_t>(rule)] = true;
    return result;
  }
  Term intern(Op op, Term a, Term b);
  // Where the number of this node is kept. It holds 0 if there is no such node yet.
  std::uint32_t& place_of(Op op, Term a, Term b);
  std::size_t first_slot(Op op, Term a, Term b) const;
  std::uint32_t& slot_of(Op op, Term a, Term b);

  Large<Node> nodes_;
  std::size_t slots_used_ = 0;
  Large<std::uint32_t> slots_;         // Open addressing, at most half full. Each is a node's number, or 0.
  std::pair<Term, Term> last_sorted_;  // A softmax subtracts one maximum from a whole row.
  Rules rules_;
};

}  // namespace samebits::symbolic
