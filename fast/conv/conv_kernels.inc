// The kernels of this directory, each part after those that it uses.
// clang-format off
#include "fast/conv/panels.inc"
#include "fast/conv/task.inc"
#include "fast/conv/direct_route.inc"
#include "fast/conv/packed_route.inc"
// clang-format on
