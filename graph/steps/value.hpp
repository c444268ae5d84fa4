// A tensor of a model, as a strided view of a buffer. Reshaping, transposing, slicing and broadcasting make another
// view and move nothing, which also lets a layer store its result in whatever order suits its kernel.
#pragma once

#include <memory>
#include <optional>

#include "fast/runtime/validate.hpp"
#include "graph/graph.hpp"
#include "operations/tensors.hpp"

namespace samebits::graph {

using fast::refuse;

struct Buffer {
  std::int64_t bytes = 0;
  // Null while the buffer is only planned. It then has a slot, where each run puts its address.
  std::shared_ptr<void> memory = nullptr;
  std::size_t slot = 0;
  bool is_weight = false;  // The model keeps it, so a packed copy stays of use.
};

// An int32 is stored as an int64.
constexpr operations::ElementType storage_of(DataType type) {
  using enum operations::ElementType;
  return type == DataType::float32 ? float32 : type == DataType::boolean ? boolean : int64;
}

struct Value {
  DataType type = DataType::float32;
  std::shared_ptr<Buffer> buffer = nullptr;  // Null for an optional tensor that is left out.
  Integers shape = {};
  Integers strides = {};
  std::int64_t offset = 0;

  explicit operator bool() const { return buffer != nullptr; }
  bool is_known() const { return buffer->memory != nullptr; }
  bool is_float() const { return type == DataType::float32; }
  std::int64_t rank() const { return std::ssize(shape); }
  std::int64_t size() const { return element_count(shape); }
  std::int64_t element_bytes() const { return operations::element_bytes(storage_of(type)); }
  bool is_contiguous() const;
  // Whether it shows all of its buffer, in order.
  bool is_whole() const { return size() * element_bytes() == buffer->bytes && is_contiguous(); }
  // The first element, if the buffer is at `base`.
  void* address(void* base) const { return static_cast<char*>(base) + offset * element_bytes(); }
  // The first element of a known value.
  template <class Element>
  Element* data() const {
    return static_cast<Element*>(address(buffer->memory.get()));
  }
};

// All of a buffer, in row-major order.
Value whole_of(std::shared_ptr<Buffer> buffer, DataType type, const Integers& shape);

// 0 to `count - 1`.
Integers first_numbers(std::int64_t count);
// The product of the extents from axis `begin` up to `end`.
std::int64_t cells_of(const Integers& shape, std::int64_t begin, std::int64_t end);
// Counts a negative axis from the end, and refuses one out of range.
std::int64_t resolve_axis(std::int64_t axis, std::int64_t rank);
// The same for each, and refuses a repeated one.
Integers resolve_axes(Integers axes, std::int64_t rank);
Integers inverse_of(const Integers& permutation);

// The axes from the longest stride to the shortest.
Integers memory_order(const Value& value);

Value permuted(const Value& value, const Integers& axes);
// One axis goes to another place, and the others keep their order.
Value moved_axis(const Value& value, std::int64_t from, std::int64_t to);
// `count` positions along an axis, which must all exist.
Value sliced(Value value, std::int64_t axis, std::int64_t first, std::int64_t count, std::int64_t step = 1);
Value flipped(const Value& value, std::int64_t axis);
// With a new axis of extent 1.
Value unsqueezed(Value value, std::int64_t axis);
// Refuses a shape to which it does not broadcast.
Value broadcast(Value value, const Integers& shape);
// The same elements under a shape of the same size, if strides can show that.
std::optional<Value> reshaped_view(const Value& value, const Integers& shape);

}  // namespace samebits::graph
