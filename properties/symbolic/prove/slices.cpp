#include "properties/symbolic/prove/slices.hpp"

#include <algorithm>

#include "fast/index/partition.hpp"
#include "properties/symbolic/engine/normal_forms.hpp"

namespace samebits::symbolic {
namespace {

using fast::index::ceil_div;
using operations::Engine;

constexpr int kMixtures = 4;

// Axes, of one input or of several at once, that are cut at the same places.
struct Cut {
  Slice axes;
  std::int64_t extent;
  std::int64_t piece;

  Slice between(std::int64_t begin, std::int64_t end) const {
    Slice slice = axes;
    for (Bound& bound : slice) bound = {bound.input, bound.axis, begin, std::min(end, extent)};
    return slice;
  }
};

// Finds the axes along which no output reads both halves. The largest inputs go first, since cutting them saves most.
class CutFinder {
 public:
  CutFinder(const operations::Case& subject, const Options& options)
      : case_(subject), options_{.threads = options.threads, .isa = options.isa}, operands_(subject.call) {
    for (std::size_t input = 0; input < operations::kMaxInputs; ++input) {
      const ConstView* view = subject.call.inputs[input].get_if<float>();
      for (std::size_t axis = 0; view != nullptr && axis < view->shape().size(); ++axis) {
        if (view->shape()[axis] > 1) waiting_.push_back({input, axis, 0, view->shape()[axis]});
      }
    }
  }

  std::optional<Cut> next() {
    while (!waiting_.empty()) {
      const auto first = std::ranges::max_element(waiting_, {}, [&](const Bound& axis) { return size_of(axis); });
      Cut cut{{*first}, first->end, first->end};
      waiting_.erase(first);
      const std::vector<bool> parts = halves(cut);
      if (parts.empty()) continue;
      // An axis of another input that parts the outputs in the same way joins this one.
      std::erase_if(waiting_, [&](const Bound& other) {
        const bool joins = other.input != cut.axes[0].input && other.end == cut.extent &&
                           halves({{other}, cut.extent, cut.extent}) == parts;
        if (joins) cut.axes.push_back(other);
        return joins;
      });
      return cut;
    }
    return std::nullopt;
  }

 private:
  std::int64_t size_of(const Bound& axis) const { return case_.call.inputs[axis.input].size(); }

  // For each output, whether the first half settles it. Empty if some output needs both.
  std::vector<bool> halves(const Cut& cut) {
    std::vector<bool> first = settled_by(cut.between(0, cut.extent / 2));
    const std::vector<bool> second = settled_by(cut.between(cut.extent / 2, cut.extent));
    for (std::size_t cell = 0; cell < first.size(); ++cell) {
      if (!first[cell] && !second[cell]) return {};
    }
    return first;
  }

  std::vector<bool> settled_by(const Slice& slice) {
    operands_.fill_with_ones(slice);
    const std::vector<Word> words = record_run(case_, operands_, 0, Engine::fast, options_, usual_answers, tape_);
    Terms terms;
    terms.reset(0, 0);
    std::vector<bool> settled;
    for (const Cell& cell : normal_forms(tape_, words, terms).value_or(std::vector<Cell>())) {
      settled.push_back(cell.term != Terms::kUnknown);
    }
    settled.resize(words.size());
    return settled;
  }

  const operations::Case& case_;
  Options options_;
  Operands operands_;
  Tape tape_;
  std::vector<Bound> waiting_;
};

std::int64_t count_slices(const std::vector<Cut>& cuts) {
  std::int64_t slices = 1;
  for (const Cut& cut : cuts) slices *= ceil_div(cut.extent, cut.piece);
  return slices;
}

// Makes at least `wanted` slices, if it can, and returns whether there are more than before.
bool cut_finer(std::vector<Cut>& cuts, std::int64_t wanted, CutFinder& finder) {
  const std::int64_t before = count_slices(cuts);
  while (count_slices(cuts) < wanted) {
    if (cuts.empty() || cuts.back().piece == 1) {
      const std::optional<Cut> cut = finder.next();
      if (!cut) break;
      cuts.push_back(*cut);
    }
    Cut& last = cuts.back();
    const std::int64_t others = count_slices(cuts) / ceil_div(last.extent, last.piece);
    last.piece = std::max<std::int64_t>(last.extent / ceil_div(wanted, others), 1);
  }
  return count_slices(cuts) > before;
}

Slice slice_at(const std::vector<Cut>& cuts, std::int64_t number) {
  Slice slice;
  for (const Cut& cut : cuts) {
    const std::int64_t pieces = ceil_div(cut.extent, cut.piece), begin = number % pieces * cut.piece;
    for (const Bound& bound : cut.between(begin, begin + cut.piece)) slice.push_back(bound);
    number /= pieces;
  }
  return slice;
}

SlicedFindings prove_each_slice(const operations::Case& subject, const Options& options, const std::vector<Cut>& cuts,
                                const std::function<void(std::int64_t, std::int64_t)>& on_slice) {
  SlicedFindings all;
  all.slices = count_slices(cuts);
  std::vector<bool> settled;
  for (std::int64_t number = 0; number < all.slices; ++number) {
    if (on_slice) on_slice(number, all.slices);
    Claim claim(subject, Engine::reference, slice_at(cuts, number));
    const Findings findings = claim.prove(Engine::fast, options, cuts.empty() ? kMixtures : 0);
    all += findings;
    all.questions = findings.questions;  // Each slice asks the same ones.
    settled.resize(claim.settled().size());
    for (std::size_t cell = 0; cell < settled.size(); ++cell) settled[cell] = settled[cell] || claim.settled()[cell];
  }
  if (const auto open = std::find(settled.begin(), settled.end(), false); open != settled.end()) {
    throw Unprovable("no slice of the inputs settles " + Operands(subject.call).name_of_output(open - settled.begin()));
  }
  all.cells = std::ssize(settled);
  return all;
}

}  // namespace

SlicedFindings prove_in_slices(const operations::Case& subject, const Options& options,
                               const std::function<void(std::int64_t, std::int64_t)>& on_slice,
                               std::int64_t first_steps) {
  CutFinder finder(subject, options);
  std::vector<Cut> cuts;
  cut_finer(cuts, ceil_div(subject.call.cost().steps, first_steps), finder);
  for (;;) {
    try {
      return prove_each_slice(subject, options, cuts, on_slice);
    } catch (const TapeFull&) {
      if (!cut_finer(cuts, 2 * count_slices(cuts), finder)) {
        throw Unprovable("even the thinnest slice of the inputs needs more than 2^23 symbols");
      }
    }
  }
}

}  // namespace samebits::symbolic
