#pragma once

// The lane type: the only code of the library that does float arithmetic, selects, shuffles, uses intrinsics or
// assembly, or names a vector type. Kernels call its functions, and `make check-lanes` fails if one does anything else.
// So this folder alone says how a result is rounded. Only scalar.hpp and arithmetic.hpp look at a float's value, and
// the symbolic runs replace those two (docs/proofs.md).

#include "fast/simd/arithmetic.hpp"  // IWYU pragma: export
#include "fast/simd/barriers.hpp"    // IWYU pragma: export
#include "fast/simd/cache.hpp"       // IWYU pragma: export
#include "fast/simd/shuffle.hpp"     // IWYU pragma: export
