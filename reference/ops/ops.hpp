// The operations as plain loops, one header for each family. Each is a template over the scalar (see scalar.hpp).
// Each checks its arguments and throws Rejected, computes in the default floating-point mode whatever the caller's is,
// and returns any NaN as 0x7fc00000 (except permute and the generic pool2d).
#pragma once

#include "reference/ops/adaptive_pool.hpp"
#include "reference/ops/attention.hpp"
#include "reference/ops/conv.hpp"
#include "reference/ops/conv_nd.hpp"
#include "reference/ops/elementwise.hpp"
#include "reference/ops/indexing.hpp"
#include "reference/ops/linear.hpp"
#include "reference/ops/matmul.hpp"
#include "reference/ops/norm.hpp"
#include "reference/ops/permute.hpp"
#include "reference/ops/pool.hpp"
#include "reference/ops/pool_nd.hpp"
#include "reference/ops/reduce.hpp"
#include "reference/ops/resize.hpp"
#include "reference/ops/row_norm.hpp"
#include "reference/ops/sum.hpp"
#include "reference/ops/train.hpp"
