// Every pooling kernel, for one instruction set.
using namespace pool;

#include "fast/pool/folds.inc"
#include "fast/pool/transposed.inc"
// The kernels build on those two.
#include "fast/pool/global.inc"
#include "fast/pool/gradients.inc"
#include "fast/pool/planes.inc"
#include "fast/pool/small_planes.inc"
#include "fast/pool/strips.inc"
