// Every pooling kernel, for one instruction set.
using namespace pool;

#include "fast/pool/folds.inc"
// The rest build on the folds.
#include "fast/pool/global.inc"
#include "fast/pool/gradients.inc"
#include "fast/pool/planes.inc"
#include "fast/pool/strips.inc"
