#include "reference/model/base/nat.hpp"

#include <algorithm>
#include <compare>
#include <memory>
#include <stdexcept>

namespace samebits::reference::model {

Nat Nat::from_limbs(Limbs limbs) {
  while (!limbs.empty() && limbs.back() == 0) limbs.pop_back();
  limbs.resize(std::max<std::size_t>(limbs.size(), 2));
  Nat result(std::uint64_t{limbs[1]} << 32 | limbs[0]);
  if (limbs.size() > 2) result.limbs_ = std::make_shared<const Limbs>(std::move(limbs));
  return result;
}

std::size_t Nat::limb_count() const { return limbs_ ? limbs_->size() : 2; }

std::uint64_t Nat::limb(std::size_t place) const {
  if (place >= limb_count()) return 0;
  return limbs_ ? (*limbs_)[place] : static_cast<std::uint32_t>(low_ >> (32 * place));
}

std::strong_ordering Nat::long_compare(const Nat& a, const Nat& b) {
  for (std::size_t place = std::max(a.limb_count(), b.limb_count()); place-- > 0;) {
    if (a.limb(place) != b.limb(place)) return a.limb(place) <=> b.limb(place);
  }
  return std::strong_ordering::equal;
}

Nat Nat::long_add(const Nat& a, const Nat& b) {
  Limbs sum(std::max(a.limb_count(), b.limb_count()) + 1);
  std::uint64_t carry = 0;
  for (std::size_t place = 0; place < sum.size(); ++place, carry >>= 32) {
    carry += a.limb(place) + b.limb(place);
    sum[place] = static_cast<std::uint32_t>(carry);
  }
  return from_limbs(std::move(sum));
}

Nat Nat::long_sub(const Nat& a, const Nat& b) {
  Limbs difference(a.limb_count());
  std::uint64_t borrow = 0;
  for (std::size_t place = 0; place < difference.size(); ++place) {
    const std::uint64_t taken = b.limb(place) + borrow;
    difference[place] = static_cast<std::uint32_t>(a.limb(place) - taken);
    borrow = a.limb(place) < taken ? 1 : 0;
  }
  return from_limbs(std::move(difference));
}

Nat Nat::long_mul(const Nat& a, const Nat& b) {
  Limbs product(a.limb_count() + b.limb_count());
  for (std::size_t i = 0; i < a.limb_count(); ++i) {
    std::uint64_t carry = 0;
    for (std::size_t j = 0; i + j < product.size(); ++j, carry >>= 32) {
      carry += product[i + j] + a.limb(i) * b.limb(j);
      product[i + j] = static_cast<std::uint32_t>(carry);
    }
  }
  return from_limbs(std::move(product));
}

// One bit of the quotient at a time, from the top.
Nat Nat::long_div(const Nat& a, const Nat& b) {
  Limbs quotient(a.limb_count());
  Nat remainder;
  for (std::size_t bit = 32 * a.limb_count(); bit-- > 0;) {
    remainder = add(add(remainder, remainder), Nat(a.limb(bit / 32) >> (bit % 32) & 1));
    if (b <= remainder) {
      remainder = sub(remainder, b);
      quotient[bit / 32] |= 1U << (bit % 32);
    }
  }
  return from_limbs(std::move(quotient));
}

std::uint64_t Nat::to_uint64() const {
  if (limbs_) throw std::overflow_error(to_string() + " does not fit in 64 bits");
  return low_;
}

std::string Nat::to_string() const {
  if (!limbs_) return std::to_string(low_);
  return div(*this, Nat(10)).to_string() + mod(*this, Nat(10)).to_string();
}

Nat power_of_two(const Nat& exponent) {
  Nat power(1);
  for (Nat rest = exponent; !rest.is_zero(); rest = predecessor(rest)) power = Nat::add(power, power);
  return power;
}

}  // namespace samebits::reference::model
