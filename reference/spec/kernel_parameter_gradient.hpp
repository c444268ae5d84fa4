// Mirrors stelliferous 0.0.3.0, kernel_parameter_gradient.bend: the order in which a parameter's gradient adds its
// terms. A reader supplies the terms, so the same traversal serves the bias and the weights.
#pragma once

#include <utility>
#include <vector>

#include "reference/model/base/base.hpp"
#include "reference/model/stelliferous/storage_buffer.hpp"
#include "reference/model/stelliferous/traversal_grouped.hpp"

namespace samebits::reference::spec::kernel_parameter_gradient {

// Its imports, tokens dc705b9effe6
using namespace model;
namespace Grouped = stelliferous::traversal_grouped;
namespace Storage = stelliferous::storage_buffer;

// kernel_parameter_gradient.bend:6, tokens f038dc65b36a
template <class Nat>
struct Work {
  Nat images;
  Nat channels;
  Nat outputs;
  Nat height;
  Nat width;
  Nat kernel;
  Nat stride;
  Nat padding;
  Nat rows;
  Nat columns;
  Nat group;
};

// kernel_parameter_gradient.bend:9, tokens 24faf52231b6
template <class Nat>
struct Context {
  Work<Nat> work;
  Nat image;
  Nat element;
};

// kernel_parameter_gradient.bend:12, tokens 85f094a09195
template <class Nat, class U32 = typename Nat::Word>
U32 bias_address(const Context<Nat>& context, const Nat& position) {
  const auto& [work, image, element] = context;
  const auto& [n, c, o, h, w, k, s, p, rows, columns, g] = work;
  return U32::from_nat(Nat::add(Nat::mul(Nat::mul(Nat::add(Nat::mul(image, o), element), rows), columns), position));
}

// kernel_parameter_gradient.bend:16, tokens 57ff89987841
inline std::pair<Array<F32>, F32> bias_at(Array<F32> reader, const Context<Nat>& context, const Nat& position) {
  return Array<F32>::get(std::move(reader), bias_address(context, position));
}

// kernel_parameter_gradient.bend:19, tokens edbb4dc62c9d
template <class Reader, class Tail>
std::pair<Reader, List<F32>> image_tail(std::pair<Reader, F32> pair, const Tail& tail) {
  auto& [reader, value] = pair;
  return Grouped::prepend<Reader>(value, tail(std::move(reader)));
}

// kernel_parameter_gradient.bend:23, tokens e9d6d7e8c0a3
// Departure [omits image_values]: the recursion is as deep as the batch, so it is two loops. The first makes the reads
// of the way down, and the second builds the list of the way back.
template <class Reader, class Read>
std::pair<Reader, List<F32>> image_values(const Read& read, Nat remaining, Nat image, const Nat& element,
                                          const Work<Nat>& work, const List<Grouped::Range>& ranges, Reader reader) {
  std::vector<F32> pending;
  for (; !remaining.is_zero(); remaining = predecessor(remaining), image = successor(image)) {
    auto [kept, value] = Grouped::run(read, ranges, std::move(reader), Context<Nat>{work, image, element});
    reader = std::move(kept);
    pending.push_back(value);
  }
  auto state = std::pair(std::move(reader), List<F32>());
  const auto tail = [&state](Reader kept) { return std::pair(std::move(kept), state.second); };
  for (; !pending.empty(); pending.pop_back()) {
    state = image_tail<Reader>({std::move(state.first), pending.back()}, tail);
  }
  return state;
}

// kernel_parameter_gradient.bend:31, tokens a9dc0be52175
template <class Reader, class Read>
std::pair<Reader, F32> element(const Read& read, const Work<Nat>& work, const Nat& index,
                               const List<Grouped::Range>& ranges, Reader reader) {
  return Grouped::reduced(image_values(read, work.images, Nat(0), index, work, ranges, std::move(reader)));
}

// kernel_parameter_gradient.bend:36, tokens d15a79b37d83
template <class Reader, class Tail>
std::pair<Reader, Storage::Buffer<F32>> stored(U32 position, const Storage::Buffer<F32>& result,
                                               std::pair<Reader, F32> pair, const Tail& tail) {
  auto& [reader, value] = pair;
  return tail(std::move(reader), Storage::write(position, value, result));
}

// kernel_parameter_gradient.bend:41, tokens ea6e790dcc31
// Departure [omits written]: the tail call is a loop, and the continuation hands its arguments to the next round.
template <class Reader, class Read>
std::pair<Reader, Storage::Buffer<F32>> written(const Read& read, Nat remaining, Nat index, U32 position,
                                                const Work<Nat>& work, const List<Grouped::Range>& ranges,
                                                Reader reader, Storage::Buffer<F32> result) {
  const auto tail = [](Reader kept, const Storage::Buffer<F32>& so_far) { return std::pair(std::move(kept), so_far); };
  for (; !remaining.is_zero(); remaining = predecessor(remaining)) {
    auto [kept, so_far] = stored(position, result, element(read, work, index, ranges, std::move(reader)), tail);
    reader = std::move(kept);
    result = so_far;
    index = successor(index);
    position = position + U32(1);
  }
  return {std::move(reader), result};
}

// kernel_parameter_gradient.bend:49, tokens 0433f11a7f0c
inline std::pair<Array<F32>, Storage::Buffer<F32>> bias(const Work<Nat>& work, const Array<F32>& d,
                                                        const Storage::Buffer<F32>& result) {
  const auto& [n, c, o, h, w, k, s, p, rows, columns, g] = work;
  return written(&bias_at, o, Nat(0), U32(0), work, Grouped::ranges(rows, columns, g), d, result);
}

}  // namespace samebits::reference::spec::kernel_parameter_gradient
