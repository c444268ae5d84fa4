// The kernels that are bound by arithmetic, and so are built for the widest vectors too.

using namespace gradient;

// Each part uses those above it.
// clang-format off
#include "fast/gradient/hints.inc"
#include "fast/gradient/stack_rows.inc"
#include "fast/gradient/outer_product_kernel.inc"
#include "fast/gradient/weight_packing.inc"
#include "fast/gradient/weight_tiles.inc"
#include "fast/gradient/weight_task.inc"
#include "fast/gradient/weight_outputs_kernel.inc"
// clang-format on
