// Mirrors bendtorch-core 0.1.0.0, src/tensor/permute_build.bend: where each cell of a permuted tensor comes from, and
// the build that copies it there.
//
// Up to `source`, extents and indices are a template parameter and nothing branches on them, so a solver can run the
// same code. Ranks and axes steer the recursion, so they are always real numbers: AxisNat and AxisWord.
#pragma once

#include "reference/model/base/base.hpp"
#include "reference/model/bendtorch/axis.hpp"
#include "reference/model/bendtorch/parallel.hpp"
#include "reference/model/bendtorch/shape.hpp"
#include "reference/model/bendtorch/storage.hpp"

namespace samebits::reference::spec::permute_build {

// Its imports, tokens 33acbde434be
using namespace model;
namespace Shape = bendtorch::shape;
namespace Model = bendtorch::storage_model;
namespace Axis = bendtorch::axis;
namespace Parallel = bendtorch::parallel;

using AxisNat = Nat;
using AxisWord = U32;
using State = std::pair<Array<F32>, Array<F32>>;

// permute_build.bend:16, tokens 9465d1387345
template <class Nat>
struct Request {
  Shape::ShapeOf<Nat> input;
  List<AxisWord> axes;
};

// permute_build.bend:23, tokens d1586075b2f0
// No fast code: the fast walk takes the coordinates off an index one after another, so it needs no picks.
template <class Nat>
struct Pick {
  List<Nat> mods;
  Nat size;
};

// permute_build.bend:26, tokens 7d20565dc2f1
// No fast code: the fast walk takes the coordinates off an index one after another, so it needs no picks.
template <class Nat>
Pick<Nat> widened(const Nat& outer, const Pick<Nat>& pick) {
  const auto& [mods, size] = pick;
  return {cons(outer, mods), size};
}

// permute_build.bend:30, tokens 177c9e6246ad
// No fast code: the fast walk takes the coordinates off an index one after another, so it needs no picks.
template <class Nat>
Maybe<Pick<Nat>> widen(const Nat& outer, const Maybe<Pick<Nat>>& pick) {
  if (!pick) return kNone;
  return widened(outer, *pick);
}

// permute_build.bend:39, tokens 80198c64237a
// No fast code: the fast walk takes the coordinates off an index one after another, so it needs no picks.
template <class Nat>
Maybe<Pick<Nat>> pick_at(const List<Nat>& dims, const AxisNat& k) {
  if (dims.is_nil()) return kNone;
  if (k.is_zero()) return Pick<Nat>{{}, Shape::numel(dims.tail())};
  return widen(Shape::numel(dims.tail()), pick_at(dims.tail(), predecessor(k)));
}

// permute_build.bend:50, tokens 8dd04ec2a549
// No fast code: the fast walk takes the coordinates off an index one after another, so it needs no picks.
template <class Nat>
Maybe<Pick<Nat>> located(const List<Nat>& dims, const Maybe<AxisNat>& position) {
  if (!position) return kNone;
  return pick_at(dims, *position);
}

// permute_build.bend:59, tokens ab334832102f
template <class Nat>
Maybe<List<Pick<Nat>>> picks(const AxisNat& rank, const List<AxisNat>& axes, const List<Nat>& out,
                             const AxisNat& cursor) {
  if (rank.is_zero()) return List<Pick<Nat>>();
  return Axis::prepend(located(out, Axis::position(axes, cursor)),
                       picks(predecessor(rank), axes, out, successor(cursor)));
}

// permute_build.bend:67, tokens 8e509cc0efc0
template <class Nat>
List<Nat> strides(const List<Nat>& dims) {
  if (dims.is_nil()) return {};
  return cons(Shape::numel(dims.tail()), strides(dims.tail()));
}

// permute_build.bend:74, tokens 1dc70702789e
template <class Nat>
struct Recipe {
  Maybe<List<Pick<Nat>>> picks;
  List<Nat> strides;
};

// permute_build.bend:77, tokens 6e7878778a8e
template <class Nat>
Recipe<Nat> recipe(const Request<Nat>& request) {
  const auto& [input, axes] = request;
  const auto& dims = Shape::dimensions(input);
  return {picks(Shape::rank_dimensions(dims), Shape::naturals(axes),
                Shape::naturals(Axis::order(dims, Shape::naturals(axes))), AxisNat(0)),
          strides(Shape::naturals(dims))};
}

// permute_build.bend:83, tokens 70284f780ba9
template <class Nat>
Nat digit(const List<Nat>& mods, const Nat& size, const Nat& x) {
  if (mods.is_nil()) return Nat::div(x, size);
  return digit(mods.tail(), size, Nat::mod(x, mods.head()));
}

// permute_build.bend:90, tokens 62200383eee4
template <class Nat>
Nat coordinate(const Pick<Nat>& pick, const Nat& x) {
  const auto& [mods, size] = pick;
  return digit(mods, size, x);
}

// permute_build.bend:96, tokens 84293799576b
template <class Nat, class U32 = typename Nat::Word>
Nat offset(const List<Nat>& strides, const List<Pick<Nat>>& picks, const Nat& x) {
  if (strides.is_nil() || picks.is_nil()) return Nat(0);
  return Nat::add(Nat::mul(U32::to_nat(U32::from_nat(coordinate(picks.head(), x))), strides.head()),
                  offset(strides.tail(), picks.tail(), x));
}

// permute_build.bend:103, tokens 262012f85dd6
template <class Nat, class U32 = typename Nat::Word>
Nat found(const Maybe<List<Pick<Nat>>>& result, const List<Nat>& strides, const Nat& index) {
  if (!result) return Nat(0);
  return U32::to_nat(U32::from_nat(offset(strides, *result, U32::to_nat(U32::from_nat(index)))));
}

// permute_build.bend:111, tokens 2d3876dd1030
template <class Nat>
Nat source(const Recipe<Nat>& recipe, const Nat& index) {
  const auto& [picks, strides] = recipe;
  return found(picks, strides, index);
}

// permute_build.bend:116, tokens 9e595ff913b4
inline U32 at(const Recipe<Nat>& recipe, const Nat& position) { return U32::from_nat(source(recipe, position)); }

// permute_build.bend:119, tokens 4c3829269ce9
// No fast code: a read through a pointer has no array to hand back.
inline std::pair<F32, State> take(Array<F32> b, std::pair<Array<F32>, F32> pair) {
  auto& [a, x] = pair;
  return {x, State(std::move(a), std::move(b))};
}

// permute_build.bend:123, tokens 2c353a83b381
inline std::pair<F32, State> read(const Recipe<Nat>& recipe, const Nat& position, State state) {
  auto& [a, b] = state;
  return take(std::move(b), Array<F32>::get(std::move(a), at(recipe, position)));
}

// permute_build.bend:129, tokens cb1367287ecc
inline std::pair<F32, State> cell(const Recipe<Nat>& recipe, const Nat& position, State state, bool inside) {
  if (!inside) return {F32(0.0F), std::move(state)};
  return read(recipe, position, std::move(state));
}

// permute_build.bend:136, tokens c23b86be25ff
// No fast code: threads share the read-only input, so nothing is cloned.
inline std::pair<State, State> halves(const State& lp, const State& rp) {
  const auto& [l1, l2] = lp;
  const auto& [r1, r2] = rp;
  return {State(l1, r1), State(l2, r2)};
}

// permute_build.bend:142, tokens b1ba2d01a13e
// No fast code: threads share the read-only input, so nothing is cloned.
inline std::pair<State, State> split(const State& state) {
  const auto& [a, b] = state;
  return halves(Array<F32>::clone(a), Array<F32>::clone(b));
}

// permute_build.bend:147, tokens 3d6e588e4a7e
inline Nat splits(const Nat& depth) { return Nat::sub(depth, Nat(15)); }

// permute_build.bend:150, tokens 4860885fa8a3
inline Array<F32> build(const Nat& depth, const Request<Nat>& request, const Nat& count, const Array<F32>& a) {
  return Parallel::build(&recipe<Nat>, &split, &cell, request, depth, splits(depth), count, Nat(0),
                         State(a, Array<F32>::new_(Nat(0), F32(0.0F))));
}

// permute_build.bend:154, tokens e5b683ff51cb
// No fast code: fast storage is flat, so there is no tree to balance.
inline Model::Balanced balanced(const Nat& depth, const Request<Nat>& request, const Nat& count, const Array<F32>& a) {
  return Parallel::balanced(&recipe<Nat>, &split, &cell, request, depth, splits(depth), count, Nat(0),
                            State(a, Array<F32>::new_(Nat(0), F32(0.0F))))
      .proves(depth, build(depth, request, count, a));
}

}  // namespace samebits::reference::spec::permute_build
