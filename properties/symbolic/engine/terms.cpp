#include "properties/symbolic/engine/terms.hpp"

#include <algorithm>

namespace samebits::symbolic {
namespace {

constexpr Word kMinusZero = 0x80000000, kInfinity = 0x7f800000, kMinusInfinity = 0xff800000;

bool is_sole_value(Kinds kinds) { return kinds == kNan || kinds == kMinusInfinite || kinds == kPlusInfinite; }
Word sole_value(Kinds kind) {
  return kind == kNan ? kCanonicalNan : kind == kPlusInfinite ? kInfinity : kMinusInfinity;
}

}  // namespace

void Terms::reset(Id inputs, std::size_t expected_nodes) {
  nodes_.clear();
  nodes_.reserve(kFirstInputId + inputs + 2 * expected_nodes);
  nodes_.resize(kFirstInputId + inputs, {Op::input, kAny, 0, 0});
  last_sorted_ = {};
  slots_.assign(std::bit_ceil(expected_nodes + 16), 0);
  slots_used_ = 0;
}

std::size_t Terms::first_slot(Op op, Term a, Term b) const {
  const std::uint64_t key = (std::uint64_t{a} << 32 | b) + (static_cast<std::uint64_t>(op) << 59);
  return key * 0x9e3779b97f4a7c15 >> std::countl_zero(slots_.size() - 1);
}

void Terms::expect_product(Op op, Term a, Term b) const {
  __builtin_prefetch(&slots_[first_slot(op, std::min(a, b), std::max(a, b))]);
}

std::uint32_t& Terms::slot_of(Op op, Term a, Term b) {
  std::size_t slot = first_slot(op, a, b);
  while (slots_[slot] != 0 && !nodes_[slots_[slot]].is(op, a, b)) slot = (slot + 1) & (slots_.size() - 1);
  return slots_[slot];
}

std::uint32_t& Terms::place_of(Op op, Term a, Term b) {
  // Most nodes are used once. Looking there first spares a sum the cache misses of the hash table.
  if (Node& newer = nodes_[op == Op::constant ? 0 : node_of(std::max(a, b))]; newer.op < Op::input) {
    if (newer.first_user == 0 || nodes_[newer.first_user].is(op, a, b)) return newer.first_user;
  }
  if (2 * slots_used_ >= slots_.size()) {
    for (const std::uint32_t number : std::exchange(slots_, Large<std::uint32_t>(2 * slots_.size()))) {
      if (number != 0) slot_of(nodes_[number].op, nodes_[number].a, nodes_[number].b) = number;
    }
  }
  std::uint32_t& slot = slot_of(op, a, b);
  if (slot == 0) ++slots_used_;
  return slot;
}

Term Terms::intern(Op op, Term a, Term b) {
  std::uint32_t& place = place_of(op, a, b);
  if (place != 0) return term_of(place);
  place = nodes_.size();
  nodes_.push_back({op, op == Op::constant ? kind_of(a) : result_of(op, kinds(a), kinds(b)), a, b});
  return term_of(nodes_.size() - 1);
}

Term Terms::constant(Word bits) { return intern(Op::constant, kind_of(bits) == kNan ? kCanonicalNan : bits, 0); }

Term Terms::narrow(Term term, Kinds known) {
  known &= kinds(term);
  if (term != kUnknown) nodes_[node_of(term)].kinds = known;
  return is_sole_value(known) && !is(Op::constant, term) ? by(Rule::sole_value, constant(sole_value(known))) : term;
}

Term Terms::apply(Op op, Term a, Term b, Kinds known) {
  return narrow(rewrite(op, a, b), known & result_of(op, kinds(a), kinds(b)));
}

Term Terms::rewrite(Op op, Term a, Term b) {
  if (op == Op::greater || op == Op::lesser) {
    const Truth takes_a = op == Op::greater ? exceeds(kinds(a), kinds(b)) : exceeds(kinds(b), kinds(a));
    if (takes_a != Truth::sometimes) return by(Rule::settled_comparison, takes_a == Truth::always ? a : b);
  }
  if (a == kUnknown || b == kUnknown) return kUnknown;
  const bool carries_zeros = op == Op::add || op == Op::fused_sum || op == Op::canonical;
  if (!carries_zeros && (is_either_zero(a) || is_either_zero(b))) return kUnknown;
  if (op == Op::sub) b = as_operand(b);
  switch (op) {
    case Op::add:
      return sum(a, b);
    case Op::sub:
      return is_constant(b, 0) ? by(Rule::subtract_zero, a) : intern(op, a, b);
    case Op::mul:
      return commuted(Rule::commute_product, op, a, b);
    case Op::exact_product:
      return commuted(Rule::commute_fused, op, a, b);
    case Op::fused_sum:
      return fused_sum(a, b);
    case Op::greater:
      return maximum(b, a);
    case Op::nan_or:
      return nan_or(a, b);
    case Op::canonical:
      return a;  // As values, all NaNs are one. Which NaN a cell holds is checked apart.
    default:
      return intern(op, a, b);
  }
}

Term Terms::commuted(Rule rule, Op op, Term a, Term b) {
  return a <= b ? intern(op, a, b) : by(rule, intern(op, b, a));
}

Term Terms::plus_zero(Term term) {
  if (has_zero_added(term)) return by(Rule::zero_twice, term);
  if (kinds(term) == kZero) return by(Rule::zero_term, constant(0));
  return without_zero(term) | kZeroAdded;
}

Term Terms::sum(Term a, Term b) {
  if (is_constant(a, kMinusZero)) return by(Rule::add_minus_zero, b);
  if (is_constant(b, kMinusZero)) return by(Rule::add_minus_zero, a);
  if (is_constant(a, 0)) return plus_zero(b);
  if (is_constant(b, 0)) return plus_zero(a);
  const auto bare_sum = [&] { return commuted(Rule::commute_sum, Op::add, without_zero(a), without_zero(b)); };
  if (!has_zero_added(a) && !has_zero_added(b)) return bare_sum() | ((a | b) & kEitherZero);
  if (kinds(b) == kZero) return by(Rule::zero_term, without_zero(a) | kZeroAdded);
  if (kinds(a) == kZero) return by(Rule::zero_term, without_zero(b) | kZeroAdded);
  return by(Rule::zero_moves_out, bare_sum() | kZeroAdded);
}

// By the rule for its start, the sign of a zero total can change only the sign of a zero result.
Term Terms::fused_sum(Term product, Term total) {
  if (kinds(product) == kZero) {
    const bool stays = has_zero_added(total) || is_constant(total, 0);
    return by(Rule::fused_zero_term, stays ? total : without_zero(total) | kEitherZero);
  }
  if (kinds(total) == kZero && is(Op::exact_product, product)) {
    const Node factors = (*this)[product];
    return by(Rule::start_of_fusing, intern(Op::mul, factors.a, factors.b) | kEitherZero);
  }
  return intern(Op::fused_sum, product, without_zero(total)) | kEitherZero;
}

// In normal form a maximum meets its values one at a time.
Term Terms::maximum(Term kept, Term value) {
  if (is_constant(kept, kMinusInfinity) && within(kinds(value), kNumber)) return by(Rule::start_of_maximum, value);
  if (!is(Op::greater, value) || !within(kinds(value), kNumber)) return intern(Op::greater, value, kept);
  const std::vector<Term> values = values_met(value);
  if (!within(kinds(values.back()), kNumber)) return intern(Op::greater, value, kept);
  for (auto next = values.rbegin(); next != values.rend(); ++next) kept = apply(Op::greater, *next, kept, kAny);
  return by(Rule::join_maxima, kept);
}

Term Terms::nan_or(Term tested, Term otherwise) {
  if (within(kinds(tested), kNumber)) return by(Rule::no_nan_to_spread, otherwise);
  const Node& node = (*this)[otherwise];
  if (is(Op::greater, otherwise) && node.a == tested && is_constant(node.b, kMinusInfinity)) {
    return by(Rule::start_of_spreading, tested);
  }
  return intern(Op::nan_or, tested, otherwise);
}

std::vector<Term> Terms::values_met(Term maximum) const {
  std::vector<Term> values;
  for (; is(Op::greater, maximum); maximum = (*this)[maximum].b) values.push_back((*this)[maximum].a);
  values.push_back(maximum);
  return values;
}

std::optional<Term> Terms::sorted_maximum(Term term) {
  if (term == last_sorted_.first) return last_sorted_.second;
  std::vector<Term> values = values_met(term);
  if (!std::ranges::all_of(values, [this](Term value) { return within(kinds(value), kNumber); })) return std::nullopt;
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  Term sorted = values.front();
  for (const Term value : std::span(values).subspan(1)) sorted = intern(Op::greater, value, sorted);
  last_sorted_ = {term, sorted};
  return sorted;
}

Term Terms::as_operand(Term term) {
  if (!is(Op::greater, term) || !within(kinds(term), kNumber & ~kZero)) return term;
  const Term sorted = sorted_maximum(term).value_or(term);
  return sorted == term ? term : by(Rule::reorder_maximum, sorted);
}

bool Terms::same_value(Term a, Term b) {
  if (is_either_zero(a) || is_either_zero(b)) return false;
  if (a == b) return true;
  if (!within(kinds(a), kNumber & ~kZero)) return false;
  const std::optional<Term> sorted = sorted_maximum(a);
  return sorted && sorted == sorted_maximum(b) && by(Rule::reorder_maximum, a) == a;
}

}  // namespace samebits::symbolic
