#include "properties/symbolic/engine/normal_forms.hpp"

#include <algorithm>

namespace samebits::symbolic {
namespace {

// The ids that some words and the premises depend on, and what the premises say of each.
class Needs {
 public:
  Needs(const Tape& tape, std::span<const Word> words) : known_(tape.end(), kAny), needed_(tape.end()) {
    for (const Word word : words) {
      if (is_symbol_word(word) && tape.is_known(word)) needed_[id_of(word)] = 1;
    }
    for (const Premise& premise : tape.premises()) need(word_of(premise.id), premise.kinds);
    go_back(tape);
    // "This maximum is zero" bounds its operands only once it is known that none of them is NaN.
    if ((tape.predicates() >> static_cast<int>(Predicate::equal) & 1) != 0) {
      go_forward(tape);
      go_back(tape);
    }
  }

  bool is_needed(Id id) const { return needed_[id] != 0; }
  Kinds known(Word word) const { return is_symbol_word(word) ? known_[id_of(word)] : kind_of(word); }

 private:
  void go_back(const Tape& tape) {
    for (Id id = tape.end() - 1; id >= tape.first_step(); --id) {
      if (!is_needed(id)) continue;
      const Step& step = tape[id];
      Kinds a = known(step.a), b = known(step.b);
      if (known_[id] != kAny) narrow_operands(step.op, known_[id], a, b);
      need(step.a, a);
      need(step.b, b);
    }
  }

  void go_forward(const Tape& tape) {
    for (Id id = tape.first_step(); id < tape.end(); ++id) {
      if (is_needed(id)) known_[id] &= result_of(tape[id].op, known(tape[id].a), known(tape[id].b));
    }
  }

  void need(Word word, Kinds kinds) {
    if (!is_symbol_word(word) || id_of(word) == kUnknownId) return;
    needed_[id_of(word)] = 1;
    known_[id_of(word)] &= kinds;
  }

  std::vector<Kinds> known_;
  std::vector<std::uint8_t> needed_;
};

NanBits nan_bits(const Tape& tape, Word word) {
  if (!is_symbol_word(word)) return kind_of(word) != kNan || word == kCanonicalNan ? NanBits::canonical : NanBits::any;
  if (id_of(word) < tape.first_step() || tape[id_of(word)].op == Op::fold) return NanBits::copied;
  return tape[id_of(word)].op == Op::canonical ? NanBits::canonical : NanBits::any;
}

// The generic pooling's function may read a NaN's bits, which normal forms do not keep.
bool has_exact_operands(const Tape& tape, const Step& step) {
  const auto is_exact = [&](Word word) {
    return is_symbol_word(word) ? nan_bits(tape, word) == NanBits::copied : kind_of(word) != kNan;
  };
  return tape.premises().empty() && is_exact(step.a) && is_exact(step.b);
}

}  // namespace

std::optional<std::vector<Cell>> normal_forms(const Tape& tape, std::span<const Word> words, Terms& terms) {
  const Needs needs(tape, words);
  Large<Term> forms(tape.end(), Terms::kUnknown);
  const auto form_of = [&](Word word) { return is_symbol_word(word) ? forms[id_of(word)] : terms.constant(word); };
  for (Id id = kFirstInputId; id < tape.end(); ++id) {
    if (!needs.is_needed(id)) continue;
    const Kinds known = needs.known(word_of(id));
    if (id < tape.first_step()) {
      if (known == 0) return std::nullopt;
      forms[id] = terms.narrow(Terms::input(id), known);
      continue;
    }
    if (const Step& coming = tape[std::min(id + 32, tape.end() - 1)];
        coming.op == Op::mul || coming.op == Op::exact_product) {
      terms.expect_product(coming.op, Terms::input(id_of(coming.a)), Terms::input(id_of(coming.b)));
    }
    const Step& step = tape[id];
    const Term a = form_of(step.a), b = form_of(step.b);
    if ((result_of(step.op, terms.kinds(a), terms.kinds(b)) & known) == 0) return std::nullopt;
    if (step.op != Op::fold || has_exact_operands(tape, step)) forms[id] = terms.apply(step.op, a, b, known);
  }
  std::vector<Cell> cells;
  cells.reserve(words.size());
  for (const Word word : words) {
    const bool is_stale = is_symbol_word(word) && !tape.is_known(word);
    cells.push_back(is_stale ? Cell{Terms::kUnknown, NanBits::any} : Cell{form_of(word), nan_bits(tape, word)});
  }
  return cells;
}

bool same_bits(const Cell& a, const Cell& b, Terms& terms) {
  if (a.term == Terms::kUnknown || !terms.same_value(a.term, b.term)) return false;
  if (within(terms.kinds(a.term), kNumber)) return true;
  // Two inputs that are both known to be NaN have one term, and may still differ in their bits.
  return a.nan == b.nan && (a.nan == NanBits::canonical || (a.nan == NanBits::copied && terms.kinds(a.term) != kNan));
}

}  // namespace samebits::symbolic
