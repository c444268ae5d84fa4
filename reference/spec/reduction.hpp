// Mirrors bendtorch-core 0.1.0.0, src/tensor/reduction.bend: the left-to-right sum, once as a checked loop and once on
// the bare array, with the proofs that the second gives its array back.
//
// Arguments that Bend erases are real here. A proof definition first checks that its premises are about its arguments,
// then follows the document's steps, then checks that the outcome is the stated conclusion. Failure throws Disproved.
#pragma once

#include <functional>
#include <tuple>
#include <variant>

#include "reference/model/base/base.hpp"
#include "reference/model/bendtorch/core.hpp"
#include "reference/model/bendtorch/shape.hpp"
#include "reference/model/bendtorch/storage.hpp"

namespace samebits::reference::spec::reduction {

// Its imports, tokens 60e156ad4571
using namespace model;
namespace Shape = bendtorch::shape;
namespace Storage = bendtorch::storage;
namespace Model = bendtorch::storage_model;
namespace Refinement = bendtorch::refinement;
namespace Core = bendtorch::core;

using Read = std::pair<Array<F32>, F32>;
using Run = std::pair<F32, Array<F32>>;
using SameArray = Equality<Array<F32>>;
using ValueResult = Result<Core::Error, std::pair<Core::Tensor, F32>>;
using ScalarResult = Result<Core::Error, std::pair<Core::Tensor, Core::Tensor>>;
using DynamicResult = Result<Core::Error, std::pair<Core::Dynamic, Core::Dynamic>>;
using Continuation = std::function<ValueResult(const Core::Tensor&, F32)>;

// reduction.bend:8, tokens a165ef6a973d
inline Shape::Shape scalar_shape() { return {{}, Nat(1)}; }

// reduction.bend:11, tokens 1637cfac1db5
// Departure [omits sequential_sum]: the tail call is a loop.
inline F32 sequential_sum(List<F32> values, F32 accumulator) {
  for (; !values.is_nil(); values = List<F32>(values.tail())) accumulator = F32::add(accumulator, values.head());
  return accumulator;
}

// reduction.bend:18, tokens de0f72620f7b
// No fast code: a view is checked once before the sum starts, so no single read can fail.
inline ValueResult read_step([[maybe_unused]] const Shape::Shape& shape, const Continuation& rec, F32 accumulator,
                             const std::pair<Core::Tensor, Result<Core::Error, F32>>& pair) {
  const auto& [tensor, result] = pair;
  if (result.failed()) return Fail(result.error());
  return rec(tensor, F32::add(accumulator, result.value()));
}

// reduction.bend:29, tokens 0ad088780f81
// No fast code: a view is checked once before the sum starts, so no single read can fail.
inline ValueResult sum_decided(const Shape::Shape& shape, const Continuation& rec, const Core::Tensor& tensor,
                               const Nat& cursor, U32 index, F32 accumulator, Shape::BoolCase decision) {
  require((decision == Shape::BoolCase::kTrue) == Nat::is_eq(U32::to_nat(index), cursor), "the decision is wrong");
  if (decision == Shape::BoolCase::kFalse) return Fail<Core::Error>(Core::StorageError{Storage::Error::kInvalidIndex});
  return read_step(shape, rec, accumulator, Core::read_flat(shape, tensor, index));
}

// reduction.bend:39, tokens b9fcab3203ba
// Departure [omits natural_sum_loop]: the tail call is a loop, and the continuation hands its arguments to the next
// round.
inline ValueResult natural_sum_loop(Nat fuel, const Shape::Shape& shape, Core::Tensor tensor, Nat cursor,
                                    F32 accumulator) {
  const Continuation rec = [](const Core::Tensor& kept, F32 value) { return Done(std::pair(kept, value)); };
  for (; !fuel.is_zero(); fuel = predecessor(fuel), cursor = successor(cursor)) {
    const U32 index = U32::from_nat(cursor);
    ValueResult step = sum_decided(shape, rec, tensor, cursor, index, accumulator,
                                   Shape::bool_case(Nat::is_eq(U32::to_nat(index), cursor)));
    if (step.failed()) return step;
    std::tie(tensor, accumulator) = step.value();
  }
  return Done(std::pair(tensor, accumulator));
}

// reduction.bend:49, tokens e27d754696a9
inline ValueResult sum_loop(const Nat& fuel, const Shape::Shape& shape, const Core::Tensor& tensor, U32 index,
                            F32 accumulator) {
  return natural_sum_loop(fuel, shape, tensor, U32::to_nat(index), accumulator);
}

// reduction.bend:53, tokens 0820d0e29056
inline ScalarResult scalar_result([[maybe_unused]] const Shape::Shape& input_shape, const Core::Tensor& tensor,
                                  const Result<Core::Error, Core::Tensor>& result) {
  if (result.failed()) return Fail(result.error());
  return Done(std::pair(tensor, result.value()));
}

// reduction.bend:62, tokens 3ff14b4c188d
inline ScalarResult sum_result(const Shape::Shape& shape, const ValueResult& result) {
  if (result.failed()) return Fail(result.error());
  const auto& [tensor, value] = result.value();
  return scalar_result(shape, tensor, Core::new_(scalar_shape(), value));
}

// reduction.bend:75, tokens f026b77ec733
// Departure [omits array_run]: the tail call is a loop.
inline Run array_run(Nat fuel, Nat cursor, F32 accumulator, Read pair) {
  for (; !fuel.is_zero(); fuel = predecessor(fuel), cursor = successor(cursor)) {
    auto& [array, word] = pair;
    accumulator = F32::add(accumulator, word);
    pair = Array<F32>::get(std::move(array), U32::from_nat(successor(cursor)));
  }
  const auto& [array, word] = pair;
  return {F32::add(accumulator, word), array};
}

// reduction.bend:85, tokens 460f0dbdec36
inline Run array_sum(const Nat& fuel, const Nat& cursor, F32 accumulator, const Array<F32>& array) {
  if (fuel.is_zero()) return {accumulator, array};
  return array_run(predecessor(fuel), cursor, accumulator, Array<F32>::get(array, U32::from_nat(cursor)));
}

// reduction.bend:92, tokens 19285f922c57
// No fast code: a read through a pointer has no array to hand back.
inline Array<F32> array_from(const Read& pair) { return Refinement::first(pair); }

// reduction.bend:95, tokens 0652665b3c4d
// Only the four proof definitions below can make one.
// No fast code: it only carries a proof.
template <class P>
class Fact {
 public:
  const P proof;

 private:
  explicit Fact(P checked) : proof(std::move(checked)) {}

  friend Fact<Model::Balanced> kept_balanced(const Nat&, const Array<F32>&, const Model::Balanced&, const Array<F32>&,
                                             const SameArray&);
  friend Fact<SameArray> read_keeps(const Nat&, const Array<F32>&, const Model::Balanced&, const Array<F32>&, U32,
                                    const Read&, const Equality<Read>&, const SameArray&);
  friend Fact<SameArray> array_run_keeps(const Nat&, const Array<F32>&, const Model::Balanced&, Nat, Nat, F32,
                                         Array<F32>, Read, Equality<Read>, SameArray);
  friend Fact<SameArray> array_sum_keeps(const Nat&, const Array<F32>&, const Model::Balanced&, const Nat&, const Nat&,
                                         F32, const Array<F32>&, const SameArray&);
};

// reduction.bend:98, tokens ed0784e29c49
// No fast code: fast storage is flat, so there is no tree to balance.
inline Fact<Model::Balanced> kept_balanced(const Nat& depth, const Array<F32>& original,
                                           const Model::Balanced& balanced, const Array<F32>& kept,
                                           const SameArray& same) {
  balanced.proves(depth, original);
  return Fact(balanced.rewritten(Equal::sym(kept, original, same)).proves(depth, kept));
}

// reduction.bend:105, tokens 6eb5af95eed7
// No fast code: the input is a const view. The equivalence properties put it in read-only memory.
inline Fact<SameArray> read_keeps(const Nat& depth, const Array<F32>& original, const Model::Balanced& balanced,
                                  const Array<F32>& array, U32 index, const Read& pair, const Equality<Read>& exact,
                                  const SameArray& same) {
  const Read got = Array<F32>::get(array, index);
  const SameArray retained =
      Refinement::law_get_retains(depth, array, index, kept_balanced(depth, original, balanced, array, same).proof);
  return Fact(Equal::trans(array_from(pair), array_from(got), original, Equal::cong(&array_from, pair, got, exact),
                           Equal::trans(array_from(got), array, original, retained, same)));
}

// reduction.bend:117, tokens 0ada7c022094
// Departure [omits array_run_keeps]: the tail call is a loop. Every round has the same conclusion, so it is worked out
// once.
// No fast code: the input is a const view. The equivalence properties put it in read-only memory.
inline Fact<SameArray> array_run_keeps(const Nat& depth, const Array<F32>& original, const Model::Balanced& balanced,
                                       Nat fuel, Nat cursor, F32 accumulator, Array<F32> array, Read pair,
                                       Equality<Read> exact, SameArray same) {
  const Array<F32> handed_back = Pair::snd(array_run(fuel, cursor, accumulator, pair));
  for (; !fuel.is_zero(); fuel = predecessor(fuel), cursor = successor(cursor)) {
    same = read_keeps(depth, original, balanced, array, U32::from_nat(cursor), pair, exact, same).proof;
    accumulator = F32::add(accumulator, pair.second);
    array = array_from(pair);
    pair = Array<F32>::get(array, U32::from_nat(successor(cursor)));
    exact = Equality(pair, pair);
  }
  const Fact last = read_keeps(depth, original, balanced, array, U32::from_nat(cursor), pair, exact, same);
  return Fact(last.proof.proves(handed_back, original));
}

// reduction.bend:130, tokens f95137750841
// No fast code: the input is a const view. The equivalence properties put it in read-only memory.
inline Fact<SameArray> array_sum_keeps(const Nat& depth, const Array<F32>& original, const Model::Balanced& balanced,
                                       const Nat& fuel, const Nat& cursor, F32 accumulator, const Array<F32>& array,
                                       const SameArray& same) {
  balanced.proves(depth, original);
  const Array<F32> handed_back = Pair::snd(array_sum(fuel, cursor, accumulator, array));
  if (fuel.is_zero()) return Fact(same.proves(handed_back, original));
  const Read pair = Array<F32>::get(array, U32::from_nat(cursor));
  const Fact run = array_run_keeps(depth, original, balanced, predecessor(fuel), cursor, accumulator, array, pair,
                                   Equality(pair, pair), same);
  return Fact(run.proof.proves(handed_back, original));
}

// reduction.bend:139, tokens 1536102fc4b2
inline ValueResult owned_sum(const Shape::Shape& shape, const Nat& depth, const Nat& length, const Array<F32>& array,
                             const Model::Balanced& balanced, const Equality<bool>& valid, const Equality<Nat>& exact,
                             const Run& pair, const Fact<SameArray>& kept) {
  valid.proves(Storage::bounds(depth, length), true);
  exact.proves(length, Shape::logical_numel(Shape::dimensions(shape)));
  const auto& [value, retained] = pair;
  const Fact still = kept_balanced(depth, array, balanced, retained, kept.proof.proves(Pair::snd(pair), array));
  return Done(std::pair(Core::Tensor{Storage::Owned{depth, length, retained, still.proof, valid}, exact}, value));
}

// reduction.bend:153, tokens 5bdb6e0fddec
inline ValueResult tensor_sum(const Shape::Shape& shape, const Nat& count, const Core::Tensor& tensor) {
  const auto& [storage, exact] = tensor;
  if (std::holds_alternative<Storage::Empty>(storage)) {
    return Done(std::pair(Core::Tensor{Storage::Empty{}, exact}, F32(0.0F)));
  }
  const auto& [depth, length, array, balanced, valid] = std::get<Storage::Owned>(storage);
  return owned_sum(shape, depth, length, array, balanced, valid, exact, array_sum(count, Nat(0), F32(0.0F), array),
                   array_sum_keeps(depth, array, balanced, count, Nat(0), F32(0.0F), array, Equality(array, array)));
}

// reduction.bend:162, tokens bfc6c350ff3e
inline ScalarResult sum(const Shape::Shape& shape, const Core::Tensor& tensor) {
  return sum_result(shape, tensor_sum(shape, Shape::elements(shape), tensor));
}

// reduction.bend:166, tokens 6be4f78d4fcb
// No fast code: a view always carries its shape, so there is nothing to pack.
inline DynamicResult pack_result(const Shape::Shape& shape, const ScalarResult& result) {
  if (result.failed()) return Fail(result.error());
  const auto& [tensor, scalar] = result.value();
  return Done(std::pair(Core::pack(shape, tensor), Core::pack(scalar_shape(), scalar)));
}

// reduction.bend:176, tokens d92e28bacf71
inline DynamicResult sum_dynamic(const Core::Dynamic& dynamic) {
  const auto& [shape, tensor] = dynamic;
  return pack_result(shape, sum(shape, tensor));
}

// reduction.bend:180, tokens 02ae6f6fe3e9
// No fast code: the caller reads the sum from its own output.
inline Maybe<F32> sum_observation([[maybe_unused]] const Shape::Shape& shape, const ScalarResult& result) {
  if (result.failed()) return kNone;
  const auto& [tensor, scalar] = result.value();
  return Core::observe(scalar_shape(), scalar, U32(0));
}

}  // namespace samebits::reference::spec::reduction
