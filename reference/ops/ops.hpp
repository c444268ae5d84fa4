// The reference operations on plain values. Each one checks its arguments and throws Rejected, computes in the default
// floating-point mode whatever the caller's is, and returns any NaN as 0x7fc00000 (except permute and generic pool2d).
#pragma once

#include "reference/ops/batch_norm.hpp"
#include "reference/ops/conv.hpp"
#include "reference/ops/conv_shape.hpp"
#include "reference/ops/permute.hpp"
#include "reference/ops/pool.hpp"
#include "reference/ops/sum.hpp"
#include "reference/ops/tensor.hpp"
#include "reference/ops/training.hpp"
#include "reference/ops/window.hpp"
