// Compiles every operation for float.
#define SAMEBITS_COMPILE_FOR_FLOAT(operation) template decltype(operation<float>) operation<float>
#include "reference/ops/ops.hpp"
