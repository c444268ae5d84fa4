// Assumed: bendtorch-core, src/storage/{model,refinement,main}.bend.
#pragma once

#include <variant>

#include "reference/model/base/base.hpp"
#include "reference/model/envelope.hpp"

namespace samebits::reference::model::bendtorch {

namespace storage_model {

// The proof that an array is a perfect tree of some depth.
class Balanced {
 public:
  Balanced(const Nat& depth, Array<F32> array) : array_(std::move(array)) {
    require(array_.is_balanced() && Nat(array_.depth()) == depth, "an array is not a perfect tree of the stated depth");
  }

  // The type check: is this a proof about that array and depth?
  const Balanced& proves(const Nat& depth, const Array<F32>& array) const {
    require(Nat(array_.depth()) == depth && array_ == array, "a proof of balance is about another array or depth");
    return *this;
  }

  // Bend's `%equality : ...`: the same claim, with the equality's right side for its left.
  Balanced rewritten(const Equality<Array<F32>>& equality) const {
    const Nat depth(array_.depth());
    proves(depth, equality.left());
    return {depth, equality.right()};
  }

 private:
  Array<F32> array_;
};

}  // namespace storage_model

namespace refinement {

inline Array<F32> first(const std::pair<Array<F32>, F32>& pair) { return pair.first; }

inline Equality<Array<F32>> law_get_retains(const Nat& depth, const Array<F32>& array, U32 index,
                                            const storage_model::Balanced& balanced) {
  balanced.proves(depth, array);
  return {first(Array<F32>::get(array, index)), array};
}

}  // namespace refinement

namespace storage {

enum class Error { kTooLarge, kOutOfBounds, kInvalidIndex };

inline bool bounds(const Nat& depth, const Nat& length) {
  return depth <= Nat(EnvelopeScope::current().depth) && !length.is_zero() && length <= power_of_two(depth);
}

struct Empty {};

struct Owned {
  Nat depth;
  Nat length;
  Array<F32> array;
  storage_model::Balanced balanced;
  Equality<bool> valid;  // bounds(depth, length) == true
};

using Storage = std::variant<Empty, Owned>;

inline Nat length(const Storage& storage) {
  const auto* owned = std::get_if<Owned>(&storage);
  return owned != nullptr ? owned->length : Nat(0);
}

// Cell i holds value_at(i), in an array of the least depth that fits. The cells past the length hold `spare`.
template <class ValueAt>
Result<Error, Storage> tabulate(const Nat& length, const ValueAt& value_at, F32 spare) {
  if (length.is_zero()) return Done<Storage>(Empty{});
  if (length > power_of_two(Nat(EnvelopeScope::current().depth))) return Fail(Error::kTooLarge);
  const Nat depth = least_depth(length.to_uint64());
  const Array<F32> array = Array<F32>::overwrite(Array<F32>::new_(depth, spare), length.to_uint64(), value_at);
  return Done<Storage>(Owned{depth, length, array, {depth, array}, {bounds(depth, length), true}});
}

}  // namespace storage

}  // namespace samebits::reference::model::bendtorch
