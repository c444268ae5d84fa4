#pragma once

// Takes the place of fast/elementwise/kernels/exp_log.hpp in the symbolic build. Each function is one step here; a
// sweep of all 2^32 inputs shows that the real one is the reference's.

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

inline Floats exp_of(Floats x) { return step(symbolic::Op::exp, x); }
inline Floats log_of(Floats x) { return step(symbolic::Op::log, x); }

SAMEBITS_TARGET_END
