// Assumed: stelliferous, tensor.bend.
#pragma once

#include <string>
#include <variant>

#include "reference/model/stelliferous/tensor_band.hpp"
#include "reference/model/stelliferous/tensor_shape.hpp"

namespace samebits::reference::model::stelliferous::tensor {

struct InvalidArgument {
  List<U32> shape;

  bool operator==(const InvalidArgument&) const = default;
};

struct Problem {
  std::string operation;
  InvalidArgument reason;

  bool operator==(const Problem&) const = default;
};

struct Usable {
  bool operator==(const Usable&) const = default;
};

struct Failed {
  Problem problem;

  bool operator==(const Failed&) const = default;
};

using Status = std::variant<Usable, Failed>;

// Bend calls this case Tensor, like the type.
template <class Element>
struct Dense {
  storage_buffer::Buffer<Element> storage;
  List<U32> shape;
  Element fill;
  Status status;
  U32 workers;
};

template <class Element>
struct Banded {
  tensor_band::Bands<Element> bands;
  tensor_band::Geometry layout;
  List<U32> shape;
  Element fill;
  Status status;
  U32 workers;
};

template <class Element>
using Tensor = std::variant<Dense<Element>, Banded<Element>>;

// 0 with any zero extent; None above the envelope's count.
inline Maybe<U32> count_of(const List<U32>& shape) {
  if (tensor_shape::has_zero(shape)) return U32(0);
  const Maybe<U32> count = tensor_shape::product(shape, U32(1));
  if (count && count->bits > EnvelopeScope::current().buffer_count) return kNone;
  return count;
}

template <class Element>
storage_buffer::Buffer<Element> buffer(const Element& fill, U32 count) {
  return storage_buffer::filled(fill, count);
}

template <class Element>
Tensor<Element> failed(const std::string& name, const InvalidArgument& reason, const List<U32>& shape,
                       const Element& fill, U32 workers) {
  return Dense<Element>{buffer(fill, U32(0)), shape, fill, Failed{{name, reason}}, workers};
}

// Calls use(storage, shape, fill, status, workers), having gathered the leaves of a banded tensor.
template <class Element, class Use>
auto with_dense(const Tensor<Element>& tensor, const Use& use) {
  if (const auto* dense = std::get_if<Dense<Element>>(&tensor)) {
    return use(dense->storage, dense->shape, dense->fill, dense->status, dense->workers);
  }
  const auto& [bands, layout, shape, fill, status, workers] = std::get<Banded<Element>>(tensor);
  return use(gather(bands, layout, fill), shape, fill, status, workers);
}

}  // namespace samebits::reference::model::stelliferous::tensor
