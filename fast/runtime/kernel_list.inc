// Every kernel of the library, as SAMEBITS_KERNEL(operation, name, Job).
#include "fast/conv/kernels.inc"
#include "fast/gradient/kernels.inc"
#include "fast/norm/kernels.inc"
#include "fast/permute/kernels.inc"
#include "fast/pool/kernels.inc"
#include "fast/sum/kernels.inc"
#include "fast/train/kernels.inc"
