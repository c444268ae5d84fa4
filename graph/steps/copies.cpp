#include "graph/steps/copies.hpp"

#include <algorithm>

#include "graph/steps/integers.hpp"

namespace samebits::graph {
namespace {

using operations::with_element;

void copy_cells(const Cells& from, void* to, const Integers& strides) {
  with_element(storage_of(from.value.type), [&]<class Element>(Element) {
    for_each_row(from.value.shape, {&from.value.strides, &strides}, [&](const Row& row) {
      const Element* const source = from.data<Element>() + row.offsets[0];
      Element* const target = static_cast<Element*>(to) + row.offsets[1];
      if (row.steps[0] == 1 && row.steps[1] == 1) return void(std::copy_n(source, row.count, target));
      for (std::int64_t i = 0; i < row.count; ++i) target[i * row.steps[1]] = source[i * row.steps[0]];
    });
  });
}

}  // namespace

Value contiguous(Builder& b, const Value& value) {
  if (value.is_contiguous()) return value;
  if (value.is_float()) return b.call("permute", {value}, {{"dims", Dims(first_numbers(value.rank()))}});
  return b.loop(value.type, value.shape, {value},
                [](auto inputs, const Cells& output) { copy_cells(inputs[0], output.first, output.value.strides); });
}

Value reshape(Builder& b, const Value& value, const Integers& shape) {
  const std::optional<Value> view = reshaped_view(value, shape);
  return view ? *view : *reshaped_view(contiguous(b, value), shape);
}

Value concatenate(Builder& b, const std::vector<Value>& values, std::int64_t axis) {
  Integers shape = values[0].shape;
  std::int64_t total = 0;
  for (const Value& value : values) {
    if (value.rank() == std::ssize(shape)) shape[axis] = value.shape[axis];
    if (value.shape != shape) {
      refuse(ErrorCode::shape_mismatch, "the inputs have shapes ", Dims(values[0].shape), " and ", Dims(value.shape),
             "; they may differ only on axis ", axis);
    }
    total = std::min(total + shape[axis], 2 * kMaxElements);
  }
  const Value& largest = *std::ranges::max_element(values, {}, &Value::size);
  if (largest.shape[axis] == total) return largest;
  // The result keeps the largest part's order in memory, so that the copies are of long rows.
  Integers order = memory_order(largest);
  if (largest.shape[axis] == 1) order = first_numbers(largest.rank());
  const std::int64_t place = inverse_of(order)[axis];
  std::vector<Value> parts;
  for (const Value& value : values) parts.push_back(permuted(value, order));
  shape = parts[0].shape;
  shape[place] = total;
  const Value joined = b.loop(largest.type, shape, std::move(parts), [place](auto inputs, const Cells& output) {
    const Value& whole = output.value;
    char* next = output.data<char>();
    for (const Cells& part : inputs) {
      copy_cells(part, next, whole.strides);
      next += part.value.shape[place] * whole.strides[place] * whole.element_bytes();
    }
  });
  return permuted(joined, inverse_of(order));
}

Value pad_axis(Builder& b, const Value& value, std::int64_t axis, std::int64_t before, std::int64_t after,
               const Value& fill) {
  const std::int64_t extent = value.shape[axis];
  const std::int64_t total = before + extent + after;
  if (total < 0) {
    refuse(ErrorCode::invalid_argument, "the pads of axis ", axis, " are ", before, " and ", after,
           "; they take away more than its ", extent, " cells");
  }
  const std::int64_t first = std::clamp<std::int64_t>(-before, 0, extent);
  const std::int64_t leading = std::clamp<std::int64_t>(before, 0, total);
  const std::int64_t kept = std::min(extent - first, total - leading);
  const auto filled = [&](std::int64_t count) {
    Integers shape = value.shape;
    shape[axis] = count;
    return broadcast(*reshaped_view(fill, {}), shape);
  };
  return concatenate(b, {filled(leading), sliced(value, axis, first, kept), filled(total - leading - kept)}, axis);
}

Value checked_indices(Builder& b, const Value& indices, std::int64_t extent) {
  return map_exactly<std::int64_t, std::int64_t>(b, DataType::int64, indices, [extent](std::int64_t index) {
    if (index < -extent || index >= extent) {
      refuse(ErrorCode::invalid_argument, "an index is ", index, "; on an axis of extent ", extent,
             " it must be at least ", -extent, " and below ", extent);
    }
    return index < 0 ? index + extent : index;
  });
}

Value take(Builder& b, const Value& data, std::int64_t axis, const Value& indices) {
  Integers shape = data.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  const std::int64_t outer = cells_of(data.shape, 0, axis), extent = data.shape[axis];
  const std::int64_t inner = cells_of(data.shape, axis + 1, data.rank()), count = indices.size();
  return b.loop(data.type, shape, {contiguous(b, data), contiguous(b, indices)},
                [=](std::span<const Cells> inputs, const Cells& output) {
                  with_element(storage_of(output.value.type), [&]<class Element>(Element) {
                    const std::span places(inputs[1].data<const std::int64_t>(), count);
                    Element* to = output.data<Element>();
                    for (std::int64_t line = 0; line < outer; ++line) {
                      const Element* const from = inputs[0].data<Element>() + line * extent * inner;
                      for (const std::int64_t place : places) {
                        if (inner == 1) {
                          *to++ = from[place];
                        } else {
                          to = std::copy_n(from + place * inner, inner, to);
                        }
                      }
                    }
                  });
                });
}

Value take_along(Builder& b, const Value& data, std::int64_t axis, const Value& indices) {
  return b.loop(data.type, indices.shape, {data, indices}, [axis](std::span<const Cells> inputs, const Cells& output) {
    Integers strides = inputs[0].value.strides;
    const std::int64_t stride = std::exchange(strides[axis], 0);
    with_element(storage_of(output.value.type), [&]<class Element>(Element) {
      Element* to = output.data<Element>();
      for_each_row(output.value.shape, {&strides, &inputs[1].value.strides}, [&](const Row& row) {
        for (std::int64_t i = 0; i < row.count; ++i) {
          *to++ = inputs[0].data<Element>()[row.at(0, i) + stride * inputs[1].data<std::int64_t>()[row.at(1, i)]];
        }
      });
    });
  });
}

Value select(Builder& b, const Value& condition, const Value& chosen, const Value& other) {
  std::vector<Value> values{condition, chosen, other};
  if (chosen.is_float()) return b.each("where", values);
  const Integers shape = common_shape(values);
  for (Value& value : values) value = broadcast(value, shape);
  return b.loop(chosen.type, shape, values, [](std::span<const Cells> in, const Cells& output) {
    with_element(storage_of(output.value.type), [&]<class Element>(Element) {
      Element* to = output.data<Element>();
      for_each_row(output.value.shape, {&in[0].value.strides, &in[1].value.strides, &in[2].value.strides},
                   [&](const Row& row) {
                     for (std::int64_t i = 0; i < row.count; ++i) {
                       const std::size_t side = in[0].data<bool>()[row.at(0, i)] ? 1 : 2;
                       *to++ = in[side].data<Element>()[row.at(side, i)];
                     }
                   });
    });
  });
}

Integers integers_of(Builder& b, const Value& value, std::int64_t most) {
  fast::require_range("the length of a list", value.size(), 0, most);
  const Value dense = contiguous(b, value);
  return {dense.data<std::int64_t>(), dense.data<std::int64_t>() + dense.size()};
}

}  // namespace samebits::graph
