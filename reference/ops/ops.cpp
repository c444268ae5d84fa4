// Compiles every operation for Real.
#define SAMEBITS_PLAIN_OPERATION(operation) template decltype(operation<Real>) operation<Real>
#include "reference/ops/ops.hpp"
