// Assumed: bendtorch-core, src/tensor/core.bend.
#pragma once

#include <cstdint>
#include <variant>

#include "reference/model/bendtorch/shape.hpp"
#include "reference/model/bendtorch/storage.hpp"

namespace samebits::reference::model::bendtorch::core {

template <int kCase>
struct PlainError {
  bool operator==(const PlainError&) const = default;
};

using ShapeError = PlainError<0>;
using ValueCountMismatch = PlainError<1>;
using StorageLengthMismatch = PlainError<2>;

struct StorageError {
  storage::Error error;

  bool operator==(const StorageError&) const = default;
};

using Error = std::variant<ShapeError, StorageError, ValueCountMismatch, StorageLengthMismatch>;

// In Bend the shape is part of a tensor's type. Here it travels beside the tensor.
struct Tensor {
  storage::Storage storage;
  Equality<Nat> exact;  // the storage's length == the product of the dimensions
};

struct Dynamic {
  shape::Shape shape;
  Tensor tensor;
};

inline Result<Error, Tensor> from_storage(const shape::Shape& shape,
                                          const Result<storage::Error, storage::Storage>& made) {
  if (made.failed()) return Fail<Error>(StorageError{made.error()});
  const Nat length = storage::length(made.value());
  const Nat count = shape::logical_numel(shape::dimensions(shape));
  if (length != count) return Fail<Error>(StorageLengthMismatch{});
  return Done(Tensor{made.value(), {length, count}});
}

inline Result<Error, Tensor> new_(const shape::Shape& shape, F32 value) {
  const auto constant = [value](std::uint64_t) { return value; };
  return from_storage(shape, storage::tabulate(shape::elements(shape), constant, value));
}

inline Result<Error, Dynamic> from_values(const List<U32>& dims, const std::vector<Real>& values) {
  const Maybe<shape::Shape> shape = shape::make(dims);
  if (!shape) return Fail<Error>(ShapeError{});
  if (shape->elements != Nat(values.size())) return Fail<Error>(ValueCountMismatch{});
  const auto value_at = [&values](std::uint64_t index) { return F32(values[index]); };
  const Result<Error, Tensor> tensor = from_storage(*shape, storage::tabulate(shape->elements, value_at, F32(0.0F)));
  if (tensor.failed()) return Fail(tensor.error());
  return Done(Dynamic{*shape, tensor.value()});
}

inline Dynamic pack(const shape::Shape& shape, const Tensor& tensor) {
  tensor.exact.proves(storage::length(tensor.storage), shape::elements(shape));
  return {shape, tensor};
}

// Reads as Array::get does, with no check against the length.
inline Maybe<F32> observe(const shape::Shape&, const Tensor& tensor, U32 index) {
  const auto* owned = std::get_if<storage::Owned>(&tensor.storage);
  if (owned == nullptr) return kNone;
  return owned->array.at(index);
}

inline std::pair<Tensor, Result<Error, F32>> read_flat(const shape::Shape& shape, const Tensor& tensor, U32 index) {
  if (U32::to_nat(index) >= storage::length(tensor.storage)) {
    return {tensor, Fail<Error>(StorageError{storage::Error::kOutOfBounds})};
  }
  return {tensor, Done(*observe(shape, tensor, index))};
}

}  // namespace samebits::reference::model::bendtorch::core
