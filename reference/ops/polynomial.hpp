#pragma once

#include <cstddef>

namespace samebits::reference {

// Horner's rule, from the highest power down.
template <class Number, std::size_t kCount>
Number polynomial(const Number (&coefficients)[kCount], Number x) {
  Number value = 0;
  for (const Number coefficient : coefficients) value = value * x + coefficient;
  return value;
}

}  // namespace samebits::reference
