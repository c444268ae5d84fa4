// The cases of `samebits verify`. Their inputs come from integer arithmetic alone, so they are the same everywhere.
#pragma once

#include <deque>
#include <functional>
#include <type_traits>

#include "operations/call.hpp"

namespace samebits::operations {

enum class CaseSet {
  fixed,  // Small. digests.txt pins their results, so a suite's list never changes once it is released.
  // The sizes of real layers, and whatever else it takes to reach every kernel. Free to change. The first case of each
  // suite also serves the tests of awkward callers, so it should be large enough for several threads.
  layers,
};

enum class Fill {
  ordinary,  // Either sign, from 2^-7 to 2^9, with all fraction bits in use.
  positive,  // Ordinary, without the sign.
  modest,    // Either sign, from 2^-7 to 4, where exponentials neither vanish nor overflow.
  any_size,  // Either sign, and every exponent alike.
  tiny,      // Subnormals and the least normal numbers.
  ties,      // Only zeros and ones of both signs, and -inf.
  special,   // Ordinary, with a few NaNs, infinities, zeros and largest numbers.
};

// A call without its outputs. `with` passes over a parameter that the operation lacks, so that one list of cases can
// serve an operation and its gradients.
struct Case {
  Case& with(const InputInfo& input, const AnyConstView& view);
  Case& with_value(const AttributeInfo& attribute, const Value& value);
  template <class Type>
  Case& with(const Attribute<Type>& attribute, const std::type_identity_t<Type>& value) {
    if constexpr (std::is_enum_v<Type>) {
      return with_value(attribute, Word{static_cast<std::size_t>(value)});
    } else {
      return with_value(attribute, value);
    }
  }
  // Asks for an optional output.
  Case& with(const OutputInfo& output);
  // Has the fast engine take one of the operation's forms.
  Case& in_form(std::string_view name, std::int64_t piece_size = 0);

  // The outputs that are produced, as the digest takes them.
  std::vector<AnyTensor> run(Engine engine, const Options& options = {}) const;
  // Runs `whole`, which is a copy of `call` with outputs, in this case's form.
  void run_into(const Call& whole, Engine engine, const Options& options) const;

  Call call;
  const Form* form = nullptr;
  std::int64_t piece = 0;
  // Where a released digest covers other bytes than the outputs', this turns the outputs into those.
  std::function<void(std::vector<AnyTensor>&)> as_recorded = {};
};

// The cases of one suite, and the tensors that they read.
class Cases {
 public:
  Cases(const Operation& operation, const Suite& suite, CaseSet set);
  Cases(const Cases&) = delete;
  Cases& operator=(const Cases&) = delete;

  bool fixed() const { return set_ == CaseSet::fixed; }
  std::deque<Case>& all() { return cases_; }

  // A new case of the suite's operation, or of another.
  Case& add() { return add(*operation_); }
  Case& add(const Operation& operation) { return cases_.emplace_back(Case{Call(operation)}); }
  // Makes the cases that follow those of another operation.
  void switch_to(const Operation& operation) { operation_ = &operation; }

  // The values depend on the arguments alone, and not on what was generated before.
  ConstView input(char role, const Shape& shape, Fill fill = Fill::ordinary);
  // The same for truths, of which one in four is false, and for integers from 0 up to `end`.
  AnyConstView mask(const Shape& shape);
  AnyConstView indices(const Shape& shape, std::int64_t end);
  // Keeps a tensor that was made in another way.
  AnyConstView keep(AnyTensor tensor) { return tensors_.emplace_back(std::move(tensor)).view(); }
  // A few matrices of each fill, for an operation that asks little of its input's shape.
  std::vector<ConstView> matrices();

 private:
  const Operation* operation_;
  CaseSet set_;
  std::deque<AnyTensor> tensors_;
  std::deque<Case> cases_;
};

// Visits the conformance cases: the fixed ones, without those that repeat a call in another form, and each operation's
// first two again on values that show an order, or show subnormals being flushed.
void for_each_vector(const std::function<void(const Case&)>& visit);

// A suite's cases in the fused order.
template <void (*kAdd)(Cases&)>
void in_fused_order(Cases& cases) {
  kAdd(cases);
  for (Case& each : cases.all()) each.with(kFused, true);
}

// A suite for an operation that needs only `kInput`: each of those matrices.
void each_matrix(Cases& cases);

}  // namespace samebits::operations
