// The kernels of this directory. Each group of parts uses those above it.
#include "fast/conv/panels.inc"
#include "fast/conv/sheets.inc"
#include "fast/conv/tiles.inc"

#include "fast/conv/few_rows.inc"
#include "fast/conv/task.inc"

#include "fast/conv/cell_sums.inc"
#include "fast/conv/direct_route.inc"

#include "fast/conv/depthwise_route.inc"
#include "fast/conv/packed_route.inc"
