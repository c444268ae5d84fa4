#pragma once

// A kernel source is compiled once for each target, with SAMEBITS_TARGET defined as the target's name. What stands
// between SAMEBITS_TARGET_BEGIN and SAMEBITS_TARGET_END may use that target's instructions, and lies in its namespace,
// `samebits::fast::avx2` for example. Everything else is compiled for the oldest CPU.
//
// Every #include goes before SAMEBITS_TARGET_BEGIN. Otherwise the linker could pick an AVX2 copy of a shared inline
// function for a CPU that has no AVX2.

#include "fast/runtime/targets.hpp"
#include "fast/simd/inline.hpp"

#ifndef SAMEBITS_TARGET
#error "only sources in a kernels/ folder or in fast/blocks may use vectors; others include fast/simd/scalar.hpp"
#endif

#define SAMEBITS_PRAGMA(...) _Pragma(#__VA_ARGS__)
#if !defined(SAMEBITS_TARGET_FEATURES)
#define SAMEBITS_USE_FEATURES(features)
#define SAMEBITS_DROP_FEATURES
#elif defined(__clang__)
#define SAMEBITS_USE_FEATURES(features) \
  SAMEBITS_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define SAMEBITS_DROP_FEATURES SAMEBITS_PRAGMA(clang attribute pop)
#else
#define SAMEBITS_USE_FEATURES(features) SAMEBITS_PRAGMA(GCC push_options) SAMEBITS_PRAGMA(GCC target(features))
#define SAMEBITS_DROP_FEATURES SAMEBITS_PRAGMA(GCC pop_options)
#endif

// Each ends with its pragma, because GCC 16 drops whatever follows a change of target in the same macro.
#define SAMEBITS_TARGET_BEGIN                 \
  namespace samebits::fast::SAMEBITS_TARGET { \
  SAMEBITS_USE_FEATURES(SAMEBITS_TARGET_FEATURES)
#define SAMEBITS_TARGET_END \
  }                         \
  SAMEBITS_DROP_FEATURES

namespace samebits::fast::SAMEBITS_TARGET {

inline constexpr int kLanes = target_of(Isa::SAMEBITS_TARGET).lanes;
inline constexpr int kVectorRegisters = target_of(Isa::SAMEBITS_TARGET).registers;

}  // namespace samebits::fast::SAMEBITS_TARGET
