#pragma once

namespace samebits {

/// How an operation adds a product to its total. It changes the bits, so it is an argument of each such operation.
enum class Fused : bool {
  no,   ///< The product is rounded, and then the sum.
  yes,  ///< One IEEE fused multiply-add, on any CPU. A sum that comes to zero is +0.0, before any bias.
};

}  // namespace samebits
