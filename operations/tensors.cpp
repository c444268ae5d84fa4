#include "operations/tensors.hpp"

#include <bit>
#include <cstring>

namespace samebits::operations {

static_assert(std::endian::native == std::endian::little);

std::string_view name_of(ElementType type) {
  constexpr std::string_view kNames[] = {"float32", "int64", "bool"};
  return kNames[static_cast<int>(type)];
}

AnyTensor AnyTensor::blank(ElementType type, const Shape& shape) {
  if (type == ElementType::float32) return Tensor(shape, std::bit_cast<float>(0xffdead00));
  if (type == ElementType::int64) return IndexTensor(shape, -0xdead00);
  return BasicTensor<bool>(shape);
}

AnyTensor::AnyTensor(const AnyConstView& view) {
  view.visit([this]<class Element>(const BasicView<const Element>& typed) { tensor_ = BasicTensor<Element>(typed); });
}

AnyConstView AnyTensor::view() const {
  return std::visit([](const auto& tensor) { return AnyConstView(tensor.view()); }, tensor_);
}

AnyView AnyTensor::writable() {
  return std::visit([](auto& tensor) { return AnyView(tensor.view()); }, tensor_);
}

void copy_elements(const AnyConstView& from, const AnyView& to) {
  if (!from.visit([](const auto& view) { return view.is_contiguous(); })) {
    return copy_elements(AnyTensor(from).view(), to);
  }
  if (from.size() > 0) std::memmove(to.data(), from.data(), from.bytes().size());
}

}  // namespace samebits::operations
