#pragma once

// Bend's `Nat` and `U32` as symbols, for the mirror's templates. reference/model/base has the ones that run.

#include "properties/proofs/symbols.hpp"

namespace samebits::proofs {

// The documents' words have 32 bits. With more, their definitions extend to the sizes that the fast path takes.
template <int kWordBits>
class NaturalWith : public Integer {
 public:
  using Truth = proofs::Truth;

  class Word : public Integer {
   public:
    explicit Word(Integer value) : Integer(fitted(value, 0, kModulus - 1, "a conversion to a word")) {}

    static Word from_nat(NaturalWith n) { return Word(Integer(n) % kModulus); }
    static NaturalWith to_nat(Word word) { return NaturalWith(word.term()); }
    static Word max(Word a, Word b) { return Word(select<Integer>(a < b, b, a)); }

    friend Word operator+(Word a, Word b) { return Word((Integer(a) + b) % kModulus); }
    friend Word operator-(Word a, Word b) { return Word((Integer(a) + kModulus - b) % kModulus); }
    friend Word operator*(Word a, Word b) { return Word(Integer(a) * b % kModulus); }
    friend Word operator/(Word a, Word b) { return Word(div(to_nat(a), to_nat(b))); }
  };

  explicit NaturalWith(Term term) : Integer(term) {}
  explicit NaturalWith(Integer value) : Integer(fitted(value, 0, UINT64_MAX, "a conversion to a natural")) {}

  static NaturalWith add(Integer a, Integer b) { return NaturalWith((a + b).term()); }
  static NaturalWith sub(Integer a, Integer b) { return NaturalWith(chosen(a <= b, 0, a - b)); }
  static NaturalWith mul(Integer a, Integer b) { return NaturalWith((a * b).term()); }
  static NaturalWith div(Integer a, Integer b) { return NaturalWith(chosen(b == 0, 0, a / or_one(b))); }
  static NaturalWith mod(Integer a, Integer b) { return NaturalWith(chosen(b == 0, a, a % or_one(b))); }
  static Truth is_lt(Integer a, Integer b) { return a < b; }
  static Truth is_le(Integer a, Integer b) { return a <= b; }
  static Truth is_eq(Integer a, Integer b) { return a == b; }

 private:
  static constexpr std::uint64_t kModulus = std::uint64_t{1} << kWordBits;

  static Integer or_one(Integer divisor) { return select<Integer>(divisor == 0, 1, divisor); }
};

using Natural = NaturalWith<32>;
using Word = Natural::Word;

}  // namespace samebits::proofs
