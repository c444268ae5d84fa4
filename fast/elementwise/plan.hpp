#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "fast/runtime/kernel.hpp"
#include "fast/runtime/loop_nest.hpp"
#include "fast/runtime/validate.hpp"

// The functions of one float that have no parameter. The kernel computes each with `NAME_of`.
// clang-format off
#define SAMEBITS_FOR_EACH_FUNCTION(X) \
  X(abs) X(neg) X(sign) X(floor) X(ceil) X(round) X(trunc) X(sqrt) X(rsqrt) X(reciprocal) X(exp2) X(expm1) X(log2) \
  X(log10) X(log1p) X(sin) X(cos) X(tan) X(tanh) X(erf) X(erfc) X(erfinv) X(sigmoid) X(silu) X(hardsigmoid) \
  X(hardswish) X(gelu) X(tanh_gelu)
// clang-format on

namespace samebits::fast {

struct MapFunction {
#define SAMEBITS_ENUMERATOR(name) name,
  enum Name {
    // clang-format off
    SAMEBITS_FOR_EACH_FUNCTION(SAMEBITS_ENUMERATOR)
    exp, log, relu, softplus, leaky_relu, elu, clamp,
    add, sub, mul, div, pow, maximum, minimum,
    eq, ne, lt, le, gt, ge, where, to_int64, to_float32,
    // clang-format on
  } name;
#undef SAMEBITS_ENUMERATOR
  float parameters[2] = {};
};

// A function of the elements that some inputs have in one place. The output is planes of rows, and a row is as long as
// every input keeps one step. A task is a tile of the output, wherever the rows may end.
struct MapPlan {
  static constexpr int kMostInputs = 3;

  struct Input {
    const void* data;
    LoopNest planes;
    std::int64_t row_stride;
    std::int64_t step;
  };

  MapPlan() {}  // Not defaulted, so that the loops are never cleared.

  MapFunction function;
  Input inputs[kMostInputs];
  std::int64_t plane_rows;
  std::int64_t row_elements;
  void* output;
  std::int64_t elements;
  std::int64_t task_elements;
};

std::string describe(const MapPlan& plan);

// A checked argument of any element type. It refers to the view.
struct MapOperand {
  template <class Element>
  MapOperand(std::string_view name, const BasicView<Element>& view)
      : region(checked_input(name, view)),
        data(view.data()),
        shape(view.shape()),
        strides(view.is_contiguous() ? Strides() : view.strides()),
        element_bytes(sizeof(Element)) {}

  Region region;
  const void* data;
  const Shape& shape;
  Strides strides;  // None if it is contiguous.
  std::size_t element_bytes;
};

// Validates, plans and runs a function whose inputs broadcast to `shape`.
template <class Element>
void map(const Kernel<MapPlan>& kernel, const MapFunction& function, std::initializer_list<MapOperand> inputs,
         const Shape& shape, const BasicView<Element>& output, const Options& options);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/elementwise/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
