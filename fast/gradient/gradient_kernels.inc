using namespace gradient;

// The shared parts.
#include "fast/gradient/stack_rows.inc"
#include "fast/gradient/weight_packing.inc"
// The kernels.
#include "fast/gradient/bias_kernel.inc"
#include "fast/gradient/row_kernels.inc"
#include "fast/gradient/weight_kernels.inc"
