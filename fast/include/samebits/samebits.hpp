#pragma once

/// \mainpage
/// `<samebits/samebits.hpp>` declares the whole library. Its functions and types are listed under
/// \ref samebits "the namespace". docs/cpp.md has the rules that all operations share, and docs/orders.md the order in
/// which each adds.

/// A result depends on the input values and the arguments, and on nothing else. Inputs are never written, outputs may
/// not overlap them, and any thread may call at any time.
namespace samebits {}

#include "samebits/activation.hpp"
#include "samebits/arithmetic.hpp"
#include "samebits/attention.hpp"
#include "samebits/bands.hpp"
#include "samebits/conv.hpp"
#include "samebits/conv_check.hpp"
#include "samebits/elementwise.hpp"
#include "samebits/error.hpp"
#include "samebits/fused.hpp"
#include "samebits/generic_pool.hpp"
#include "samebits/gradient.hpp"
#include "samebits/indexing.hpp"
#include "samebits/matmul.hpp"
#include "samebits/norm.hpp"
#include "samebits/options.hpp"
#include "samebits/partial.hpp"
#include "samebits/permute.hpp"
#include "samebits/pool.hpp"
#include "samebits/reduce.hpp"
#include "samebits/resize.hpp"
#include "samebits/row_norm.hpp"
#include "samebits/spatial.hpp"
#include "samebits/sum.hpp"
#include "samebits/tensor.hpp"
#include "samebits/train.hpp"
