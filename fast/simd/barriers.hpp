#pragma once

// Optimisation barriers. Each keeps the compiler from one rewrite that would slow a kernel, and none changes a value.

#include "fast/simd/vectors.hpp"

SAMEBITS_TARGET_BEGIN

// Hides how a pointer was computed, so that what is read near it is addressed by a register and a constant. The
// compiler would share an index among several pointers, which slows a micro-kernel from 71 to 67 GFLOP/s (Zen 4).
template <class Element>
SAMEBITS_INLINE Element* pointer_barrier(Element* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// The same for an offset, which then stays in a register instead of being worked out at each use.
SAMEBITS_INLINE std::int64_t offset_barrier(std::int64_t offset) {
  asm("" : "+r"(offset));
  return offset;
}

// Has `value` computed here and kept in a register. GCC would put off a chain of additions until after the shuffles
// that could hide it, and would load a value again for each use.
SAMEBITS_INLINE void value_barrier([[maybe_unused]] Floats& value) {
#if defined(__x86_64__) && !defined(SAMEBITS_SIMULATE_AVX512)
  asm volatile("" : "+v"(value));
#elif defined(__aarch64__)
  asm volatile("" : "+w"(value));
#endif
}

// A load that the compiler may not repeat for each use of its value.
SAMEBITS_INLINE Floats load_once(const float* source) {
  return *reinterpret_cast<const volatile UnalignedFloats*>(source);
}

// Keeps the loop around it from becoming a call of memcpy or memset, which costs more than a short loop.
SAMEBITS_INLINE void loop_barrier() { asm(""); }

SAMEBITS_TARGET_END
