// All the kernels. Each part uses those above it.

// clang-format off
#include "fast/gradient/wide_kernels.inc"
#include "fast/gradient/weight_narrow_kernels.inc"
// clang-format on
