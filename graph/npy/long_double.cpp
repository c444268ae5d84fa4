#include "graph/npy/long_double.hpp"

#include <cstdint>
#include <cstring>

#include "graph/npy/error.hpp"

namespace samebits::graph {
namespace {

// Both formats have a sign bit above a 15-bit exponent with this bias.
constexpr std::uint64_t kExponentMask = 0x7fff;
constexpr int kExponentBias = 16383;

template <class Float>
bool is_in_range_of(std::uint64_t sign_and_exponent) {
  using Limits = std::numeric_limits<Float>;
  const int exponent = static_cast<int>(sign_and_exponent & kExponentMask) - kExponentBias;
  return Limits::min_exponent - Limits::digits - 1 <= exponent && exponent < Limits::max_exponent;
}

}  // namespace

void LongDoubleCheck::add(std::string_view elements) {
  for (std::uint64_t words[2]; !elements.empty(); elements.remove_prefix(sizeof words)) {
    std::memcpy(words, elements.data(), sizeof words);
    const auto [low, high] = words;
    nonzero_ |= (low | high) != 0;
    // x87 stores the significand's leading bit, which is set unless the exponent is zero.
    invalid_as_x87_ |= (low >> 63 != 0) != ((high & kExponentMask) != 0);
    likely_as_x87_ |= is_in_range_of<float>(high);
    // This is true of binary128's infinities, usual NaNs and -0.0, all of which x87 reads as +0.0.
    const bool only_top_bytes_set = low == 0 && high << 24 == 0 && high >> 48 != 0;
    likely_as_binary128_ |= is_in_range_of<double>(high >> 48) || only_top_bytes_set;
  }
}

// Validity alone is not enough: binary128's 1.0 is also an x87 zero with something in its padding.
std::optional<LongDouble> LongDoubleCheck::format() const {
  if (!nonzero_) return std::nullopt;
  return invalid_as_x87_ || (likely_as_binary128_ && !likely_as_x87_) ? LongDouble::binary128 : LongDouble::x87;
}

void LongDoubleCheck::require_format(LongDouble wanted, const std::string& file) const {
  if (format().value_or(wanted) == wanted) return;
  throw FileError(file +
                  " holds long doubles (float128), whose format differs between machines, and its bytes look like " +
                  (format() == LongDouble::x87 ? "x86's 80-bit numbers" : "Arm's 128-bit numbers") +
                  ", not this machine's; on the machine that saved it, convert it with astype(numpy.float32) and save "
                  "it again");
}

}  // namespace samebits::graph
