#include "properties/symbolic/prove/claim.hpp"

#include <algorithm>
#include <cfenv>
#include <random>

#include "fast/runtime/thread_pool.hpp"
#include "properties/symbolic/engine/explain.hpp"
#include "properties/symbolic/prove/excuses.hpp"

namespace samebits::symbolic {
namespace {

using operations::Engine;

// Each thread has a flag of its own, so the workers run here, where theirs can be read.
class FlagWatch : public Executor {
 public:
  explicit FlagWatch(Executor* inner) : inner_(inner) { std::feclearexcept(FE_INVALID); }

  void run(int count, const std::function<void(int)>& task) override {
    const auto watched = [&](int worker) {
      task(worker);
      collect();
    };
    inner_ != nullptr ? inner_->run(count, watched) : fast::run_on_pool(count, watched);
  }

  bool collect() {
    if (std::fetestexcept(FE_INVALID) != 0) {
      raised_ = true;
      std::feclearexcept(FE_INVALID);
    }
    return raised_;
  }

 private:
  Executor* inner_;
  std::atomic<bool> raised_ = false;
};

// With it the questions come in one order, so a list of answers names a path.
struct OneAfterAnother : Executor {
  void run(int count, const std::function<void(int)>& task) override {
    while (count > 0) task(--count);
  }
};

std::string title_of(Engine engine) {
  return engine == Engine::fast ? "the fast path" : engine == Engine::spec ? "the mirror" : "the reference";
}

}  // namespace

void Findings::operator+=(const Findings& more) {
  steps += more.steps;
  questions += more.questions;
  predicates |= more.predicates;
  paths += more.paths;
  every_path = every_path && more.every_path;
  rules |= more.rules;
}

std::vector<Word> record_run(const operations::Case& subject, Operands& operands, Id inputs, Engine engine,
                             Options options, const Answers& answers, Tape& tape) {
  operands.clear_outputs();
  FlagWatch watch(options.executor);
  options.executor = &watch;
  tape.record(inputs, answers, [&] { subject.run_into(operands.call(), engine, options); });
  if (watch.collect())
    throw Refuted(title_of(engine) + " computes with a float, or compares one, outside the lane type");
  return operands.output_words();
}

Claim::Claim(const operations::Case& subject, Engine standard, const Slice& slice)
    : case_(subject),
      standard_(standard),
      is_whole_(slice.empty()),
      operands_(subject.call),
      inputs_(operands_.fill_with_symbols(slice)),
      expected_(record_run(subject, operands_, inputs_, standard, {}, usual_answers, standard_tape_)),
      settled_(expected_.size(), true) {
  if (standard_tape_.questions() > 0) throw Unprovable(title_of(standard) + " branches on data");
}

bool Claim::follow(Engine engine, const Options& options, const Answers& answers, Findings& findings) {
  const std::vector<Word> words = record_run(case_, operands_, inputs_, engine, options, answers, tape_);
  terms_.reset(inputs_, standard_tape_.end() - standard_tape_.first_step());
  const Kinds assumed = premise_for(case_.call).kinds;
  for (Id id = kFirstInputId; assumed != kAny && id < tape_.first_step(); ++id)
    terms_.narrow(Terms::input(id), assumed);
  const auto cells = normal_forms(tape_, words, terms_);
  if (!cells) return false;
  const auto expected = normal_forms(standard_tape_, expected_, terms_);
  if (!expected) return false;
  for (std::size_t cell = 0; cell < words.size(); ++cell) {
    const Side ours{title_of(engine), (*cells)[cell]}, theirs{title_of(standard_), (*expected)[cell]};
    if (!is_whole_ && (ours.cell.term == Terms::kUnknown || theirs.cell.term == Terms::kUnknown)) {
      settled_[cell] = false;
    } else if (!same_bits(ours.cell, theirs.cell, terms_)) {
      throw Refuted(operands_.name_of_output(cell) + ": " +
                    explain(terms_, ours, theirs, [this](Id id) { return operands_.name_of_input(id); }));
    }
  }
  findings.steps += tape_.end() + standard_tape_.end() - 2 * tape_.first_step();
  findings.paths += 1;
  return true;
}

// Depth first: the last usual answer of a path turns unusual, and the questions after it start afresh.
bool Claim::follow_every_path(Engine engine, const Options& options, Findings& findings) {
  std::vector<bool> path;
  const Answers answers = [&](std::int64_t question) { return question < std::ssize(path) && path[question]; };
  for (int followed = 0; followed < kMostPaths; ++followed) {
    follow(engine, options, answers, findings);
    path.resize(tape_.questions());
    while (!path.empty() && path.back()) path.pop_back();
    if (path.empty()) return true;
    path.back() = true;
  }
  return false;
}

Findings Claim::prove(Engine engine, const Options& options, int mixtures) {
  Findings findings;
  if (!follow(engine, options, usual_answers, findings)) throw Unprovable("the usual answers contradict each other");
  findings.questions = tape_.questions();
  findings.predicates = tape_.predicates();
  OneAfterAnother in_order;
  Options ordered = options;
  ordered.executor = &in_order;
  const bool are_few = findings.questions < std::bit_width(unsigned{kMostPaths});
  try {
    findings.every_path = findings.questions == 0 || (are_few && follow_every_path(engine, ordered, findings));
    if (!findings.every_path) {
      follow(
          engine, options, [](std::int64_t /*question*/) { return true; }, findings);
    }
    for (int seed = 0; seed < mixtures && !findings.every_path; ++seed) {
      std::mt19937 random(seed);
      follow(
          engine, ordered, [&](std::int64_t /*question*/) { return random() % (2 + seed % 3) == 0; }, findings);
    }
  } catch (const Refuted& refuted) {
    throw Refuted(std::string("on a path for unusual values, ") + refuted.what());
  }
  findings.rules = terms_.rules();
  return findings;
}

}  // namespace samebits::symbolic
