using namespace gradient;

// Each part uses those above it.
// clang-format off
#include "fast/gradient/hints.inc"
#include "fast/gradient/stack_rows.inc"
#include "fast/gradient/run_lanes.inc"
#include "fast/gradient/bias_kernel.inc"
#include "fast/gradient/row_kernels.inc"
#include "fast/gradient/weight_packing.inc"
#include "fast/gradient/weight_tiles.inc"
#include "fast/gradient/weight_kernels.inc"
// clang-format on
