// Assumed: bendtorch-core, src/tensor/parallel.bend. Threads cannot affect the result, so a fork runs left, then right.
#pragma once

#include "reference/model/bendtorch/storage.hpp"

namespace samebits::reference::model::bendtorch::parallel {

// One subtree below the forks, in index order. It moves `position` and `state` on.
template <class Cell, class Prepared, class State>
Array<F32> fill(const Cell& cell, const Prepared& prepared, const Nat& depth, const Nat& count, Nat& position,
                State& state) {
  if (depth.is_zero()) {
    auto [value, next] = cell(prepared, position, std::move(state), position < count);
    state = std::move(next);
    position = successor(position);
    return Array<F32>::leaf(value);
  }
  Array<F32> left = fill(cell, prepared, predecessor(depth), count, position, state);
  return Array<F32>::node(std::move(left), fill(cell, prepared, predecessor(depth), count, position, state));
}

// A perfect tree whose top `splits` levels fork. There is nothing left to fork at a single cell.
template <class Prepare, class Split, class Cell, class Request, class State>
Array<F32> build(const Prepare& prepare, const Split& split, const Cell& cell, const Request& request, const Nat& depth,
                 const Nat& splits, const Nat& count, Nat first, State state) {
  if (splits.is_zero() || depth.is_zero()) return fill(cell, prepare(request), depth, count, first, state);
  const auto half = [&](const Nat& start, State part) {
    return parallel::build(prepare, split, cell, request, predecessor(depth), predecessor(splits), count, start,
                           std::move(part));
  };
  auto [left_state, right_state] = split(std::move(state));
  Array<F32> left = half(first, std::move(left_state));
  Array<F32> right = half(Nat::add(first, power_of_two(predecessor(depth))), std::move(right_state));
  return Array<F32>::node(std::move(left), std::move(right));
}

template <class Prepare, class Split, class Cell, class Request, class State>
storage_model::Balanced balanced(const Prepare& prepare, const Split& split, const Cell& cell, const Request& request,
                                 const Nat& depth, const Nat& splits, const Nat& count, const Nat& first, State state) {
  return {depth, parallel::build(prepare, split, cell, request, depth, splits, count, first, std::move(state))};
}

}  // namespace samebits::reference::model::bendtorch::parallel
