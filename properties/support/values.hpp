#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// Inputs made to expose a wrong order or a wrong lane, which uniform noise seldom does.
namespace samebits::properties {

enum class ValueKind {
  normal,          // Bell-shaped around zero, with full significands.
  small_integers,  // -4 to 4: sums and products are exact, and maxima tie.
  non_negative,    // Uniform over [0, 1).
  wide_range,      // Both signs over 40 binades, so that nearly every addition rounds.
  cancelling,      // Large values that soon meet their negation, with small ones between.
  signed_zeros,    // Mostly +0.0 and -0.0.
  subnormal,       // Subnormal, or just above.
  rare_specials,   // Normal, with a few infinities and NaNs.
  many_specials,   // Infinities, NaNs of any sign and payload, zeros and extremes throughout.
  any_bits,        // Every bit pattern alike.
};
inline constexpr int kValueKinds = 10;

std::string_view name_of(ValueKind kind);

std::vector<float> make_values(ValueKind kind, std::int64_t count, std::uint64_t seed);

// These draw, so they belong inside a PROPERTY. The kind goes into the case's notes.
std::vector<float> draw_values(std::int64_t count);
std::vector<float> draw_values(ValueKind kind, std::int64_t count);

// Counts, as kinds that must occur, zeros of both signs, subnormals, infinities, NaNs and cancellation.
void count_value_kinds(const std::vector<float>& values);

}  // namespace samebits::properties
