// The claim that an engine gives a case the bits of another, for all values of its float inputs.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "operations/cases.hpp"
#include "properties/symbolic/engine/terms.hpp"
#include "properties/symbolic/prove/operands.hpp"

namespace samebits::symbolic {

// The two sides' expressions differ, or the code went around the lane type. The message says where.
class Refuted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What some proofs rest on.
struct Findings {
  std::int64_t steps = 0;      // Recorded, on both sides.
  std::int64_t questions = 0;  // Branches on data, when each gets its usual answer.
  unsigned predicates = 0;     // A bit for each Predicate that they ask.
  std::int64_t paths = 0;      // Lists of answers that were followed, without those that no input gives.
  bool every_path = true;      // If not, the usual answers, their opposites, and some drawn mixtures were.
  Rules rules;

  void operator+=(const Findings& more);
};

class Claim {
 public:
  // Up to this many paths are all followed.
  static constexpr int kMostPaths = 24;

  // Runs `standard`, which is the reference or the mirror. Both functions throw Unprovable, and `prove` Refuted.
  Claim(const operations::Case& subject, operations::Engine standard, const Slice& slice = {});

  // Where the paths are too many to follow, `mixtures` of them are drawn. Cells outside the slice are passed over.
  Findings prove(operations::Engine engine, const Options& options, int mixtures);

  // For each output cell, whether it lay inside the slice.
  const std::vector<bool>& settled() const { return settled_; }

 private:
  // False if no input gives these answers.
  bool follow(operations::Engine engine, const Options& options, const Answers& answers, Findings& findings);
  bool follow_every_path(operations::Engine engine, const Options& options, Findings& findings);

  const operations::Case& case_;
  operations::Engine standard_;
  bool is_whole_;
  Operands operands_;
  Id inputs_;
  Tape standard_tape_, tape_;
  std::vector<Word> expected_;
  std::vector<bool> settled_;
  Terms terms_;
};

// Runs a case on `operands` while `tape` records, and returns the outputs. Throws Refuted if the invalid flag rises on
// any thread, which is what float instructions do with a symbol.
std::vector<Word> record_run(const operations::Case& subject, Operands& operands, Id inputs, operations::Engine engine,
                             Options options, const Answers& answers, Tape& tape);

inline bool usual_answers(std::int64_t /*question*/) { return false; }

}  // namespace samebits::symbolic
