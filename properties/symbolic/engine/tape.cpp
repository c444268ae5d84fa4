#include "properties/symbolic/engine/tape.hpp"

namespace samebits::symbolic {

void Tape::record(Id inputs, const Answers& answers, const std::function<void()>& run) {
  next_ = first_step_ = kFirstInputId + inputs;
  answers_ = &answers;
  premises_.clear();
  questions_ = 0;
  predicates_ = 0;
  struct Stop {
    ~Stop() { recording_ = nullptr; }
  } const stop;
  recording_ = this;
  run();
}

Word Tape::append(Op op, Word a, Word b) {
  const Id id = next_.fetch_add(1, std::memory_order_relaxed);
  if (id >= kMostIds) throw TapeFull();
  steps_[id] = {op, a, b};
  return (id & kPayload) != 0 ? word_of(id) : append(op, a, b);
}

bool Tape::is_unusual(Predicate predicate) {
  const std::lock_guard lock(mutex_);
  predicates_ |= 1U << static_cast<int>(predicate);
  return (*answers_)(questions_++);
}

void Tape::assume(Word symbol, Kinds kinds) {
  if (!is_known(symbol) || kinds == kAny) return;
  const std::lock_guard lock(mutex_);
  premises_.push_back({id_of(symbol), kinds});
}

}  // namespace samebits::symbolic
