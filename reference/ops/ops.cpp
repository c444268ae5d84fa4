// Compiles every operation for float.
#define SAMEBITS_PLAIN_OPERATION(operation) template decltype(operation<float>) operation<float>
#include "reference/ops/ops.hpp"
