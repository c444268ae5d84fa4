// The record of one run: each step that it took on symbols, as it took it, and what it was told at each branch.
#pragma once

#include <atomic>
#include <bit>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "properties/symbolic/engine/kinds.hpp"

namespace samebits::symbolic {

using Word = std::uint32_t;  // The bits of a float.
using Id = std::uint32_t;    // The number in a symbol: 22 bits of payload, and the sign above them.

inline constexpr Id kUnknownId = 1, kFirstInputId = 2, kMostIds = 1 << 23;
inline constexpr Word kPayload = 0x3fffff, kCanonicalNan = 0x7fc00000;

constexpr bool is_symbol_word(Word word) { return (word & 0x7fc00000) == 0x7f800000 && (word & kPayload) != 0; }
constexpr Id id_of(Word word) { return (word & kPayload) | word >> 31 << 22; }
constexpr Word word_of(Id id) { return 0x7f800000 | (id & kPayload) | id >> 22 << 31; }
// Without a payload the word would be an infinity, so inputs stop before that id, and steps pass over it.
inline constexpr Id kMostInputs = kPayload + 1 - kFirstInputId;

// The run needs more ids than a float can hold.
class TapeFull : public Unprovable {
 public:
  TapeFull() : Unprovable("the run needs more than 2^23 symbols") {}
};

struct Step {
  Op op;
  Word a, b;
};

// What an answer says of one symbol.
struct Premise {
  Id id;
  Kinds kinds;
};

// Whether the question of this number gets the answer that ordinary data would not give: not finite, NaN, or equal.
using Answers = std::function<bool(std::int64_t question)>;

// Any thread may record. A step's id is above its operands', so the ids are an order of evaluation.
class Tape {
 public:
  // Forgets the last run, and records `run`. Its inputs are the `inputs` ids from kFirstInputId on.
  void record(Id inputs, const Answers& answers, const std::function<void()>& run);

  Id first_step() const { return first_step_; }
  Id end() const { return next_; }
  const Step& operator[](Id id) const { return steps_[id]; }
  std::span<const Premise> premises() const { return premises_; }
  std::int64_t questions() const { return questions_; }
  // A bit for each Predicate that was asked.
  unsigned predicates() const { return predicates_; }

  // For steps.cpp.
  static Tape* recording() { return recording_; }
  Word append(Op op, Word a, Word b);
  bool is_unusual(Predicate predicate);
  void assume(Word symbol, Kinds kinds);
  // The stack and the heap may still hold symbols of another run.
  bool is_known(Word symbol) const {
    return id_of(symbol) != kUnknownId && id_of(symbol) < next_.load(std::memory_order_relaxed);
  }

 private:
  static inline Tape* recording_ = nullptr;

  std::unique_ptr<Step[]> steps_{new Step[kMostIds]};  // Only the pages that are used take memory.
  Id first_step_ = kFirstInputId;
  std::atomic<Id> next_ = kFirstInputId;
  const Answers* answers_ = nullptr;
  std::mutex mutex_;  // For the rest.
  std::vector<Premise> premises_;
  std::int64_t questions_ = 0;
  unsigned predicates_ = 0;
};

}  // namespace samebits::symbolic
