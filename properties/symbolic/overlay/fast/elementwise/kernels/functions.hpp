#pragma once

// Takes the place of fast/elementwise/kernels/functions.hpp in the symbolic build. Each function is one step here. A
// sweep of all 2^32 inputs shows that the real one is the reference's, but for `pow`, which is tested.

#include "fast/elementwise/kernels/exp_log.hpp"
#include "reference/ops/functions.hpp"

SAMEBITS_TARGET_BEGIN

inline Floats evaluate(float (*function)(float), Floats x) {
  return step(symbolic::Op::function, x, broadcast(symbolic::place_of(function)));
}

inline Floats abs_of(Floats x) { return evaluate(reference::abs_of, x); }
inline Floats ceil_of(Floats x) { return evaluate(reference::ceil_of, x); }
inline Floats cos_of(Floats x) { return evaluate(reference::cos_of, x); }
inline Floats erf_of(Floats x) { return evaluate(reference::erf_of, x); }
inline Floats erfc_of(Floats x) { return evaluate(reference::erfc_of, x); }
inline Floats erfinv_of(Floats x) { return evaluate(reference::erfinv_of, x); }
inline Floats exp2_of(Floats x) { return evaluate(reference::exp2_of, x); }
inline Floats expm1_of(Floats x) { return evaluate(reference::expm1_of, x); }
inline Floats floor_of(Floats x) { return evaluate(reference::floor_of, x); }
inline Floats gelu_of(Floats x) { return evaluate(reference::gelu_of, x); }
inline Floats log10_of(Floats x) { return evaluate(reference::log10_of, x); }
inline Floats log1p_of(Floats x) { return evaluate(reference::log1p_of, x); }
inline Floats log2_of(Floats x) { return evaluate(reference::log2_of, x); }
inline Floats neg_of(Floats x) { return evaluate(reference::neg_of, x); }
inline Floats round_of(Floats x) { return evaluate(reference::round_of, x); }
inline Floats sigmoid_of(Floats x) { return evaluate(reference::sigmoid_of, x); }
inline Floats sign_of(Floats x) { return evaluate(reference::sign_of, x); }
inline Floats silu_of(Floats x) { return evaluate(reference::silu_of, x); }
inline Floats sin_of(Floats x) { return evaluate(reference::sin_of, x); }
inline Floats softplus_of(Floats x) { return evaluate(reference::softplus_of, x); }
inline Floats tan_of(Floats x) { return evaluate(reference::tan_of, x); }
inline Floats tanh_of(Floats x) { return evaluate(reference::tanh_of, x); }
inline Floats tanh_gelu_of(Floats x) { return evaluate(reference::tanh_gelu_of, x); }
inline Floats trunc_of(Floats x) { return evaluate(reference::trunc_of, x); }
inline Floats pow_of(Floats x, Floats y) { return step(symbolic::Op::power, x, y); }

SAMEBITS_TARGET_END
