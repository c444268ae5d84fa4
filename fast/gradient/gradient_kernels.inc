// All the kernels. Each part uses those above it.

// clang-format off
#include "fast/gradient/wide_kernels.inc"
#include "fast/gradient/weight_narrow_kernels.inc"
#include "fast/gradient/run_lanes.inc"
#include "fast/gradient/bias_kernel.inc"
#include "fast/gradient/row_kernels.inc"
// clang-format on
