#pragma once

// The sanitizer and coverage builds define the first two away, because instrumenting unrolled kernels takes minutes.
#ifndef SAMEBITS_INLINE
#define SAMEBITS_INLINE inline __attribute__((always_inline))
// Before a loop of a fixed, small length whose vectors must stay in registers.
#define SAMEBITS_UNROLL _Pragma("GCC unroll 32")
#endif

// After the parameters of a lambda whose vectors must stay in registers.
#define SAMEBITS_INLINED __attribute__((always_inline))
