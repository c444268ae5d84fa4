#pragma once

#include <cstdint>

// How work is cut into tasks and tiles.
//
// Everything in fast/index is a template over its number type, so that the code that runs on integers is the code
// that the proofs run on symbols. It never branches on a value: a choice is `select`.
namespace samebits::fast::index {

// The choice for plain integers. A symbolic type brings its own, found by argument-dependent lookup.
template <class Number>
constexpr Number select(bool condition, const Number& if_true, const Number& if_false) {
  return condition ? if_true : if_false;
}

template <class Number>
constexpr Number smaller(const Number& a, const Number& b) {
  return select(a < b, a, b);
}

template <class Number>
constexpr Number larger(const Number& a, const Number& b) {
  return select(a < b, b, a);
}

// For `count >= 0` and `size >= 1`.
template <class Number>
constexpr Number ceil_div(const Number& count, const Number& size) {
  return (count + size - Number(1)) / size;
}

template <class Number>
constexpr Number round_up(const Number& count, const Number& multiple) {
  return ceil_div(count, multiple) * multiple;
}

// The positions from `begin` up to, and not including, `end`.
template <class Number>
struct Interval {
  Number begin;
  Number end;

  constexpr Number size() const { return end - begin; }
};

// Tile `tile` of the `ceil_div(count, size)` tiles that cover `count` positions. Only the last can be short.
template <class Number>
constexpr Interval<Number> tile_of(const Number& count, const Number& size, const Number& tile) {
  return {tile * size, smaller(count, tile * size + size)};
}

// Where share `share` begins when `count` positions are cut into `shares` whose sizes differ by at most one.
template <class Number>
constexpr Number share_begin(const Number& count, const Number& shares, const Number& share) {
  return share * (count / shares) + smaller(share, count % shares);
}

template <class Number>
constexpr Interval<Number> share_of(const Number& count, const Number& shares, const Number& share) {
  return {share_begin(count, shares, share), share_begin(count, shares, share + Number(1))};
}

// Where a vector of `width <= count` cells goes when it should start at `begin`: the last one steps back to fit.
template <class Number>
constexpr Number stepped_back(const Number& count, const Number& width, const Number& begin) {
  return smaller(begin, count - width);
}

}  // namespace samebits::fast::index
