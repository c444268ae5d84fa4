#include "properties/support/values.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "properties/support/property.hpp"

namespace samebits::properties {
namespace {

constexpr std::uint32_t kSign = 0x80000000;
constexpr std::uint32_t kFraction = 0x007fffff;

float from_bits(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

float with_exponent(std::uint64_t bits, std::uint64_t lowest, std::uint64_t binades) {
  return from_bits((bits & (kSign | kFraction)) | ((lowest + (bits >> 32) % binades) << 23));
}

float bell(std::uint64_t bits) {
  const auto part = [bits](int shift) { return static_cast<double>((bits >> shift) & 0x1fffff); };
  return static_cast<float>((part(0) + part(21) + part(42)) / 1048573.0 - 3.0);
}

float special(std::uint64_t bits) {
  constexpr std::array<std::uint32_t, 8> kMagnitudes{0x7f800000, 0x7f800000, 0x7fc00000, 0x7fc12345,
                                                     0x7f800001, 0x7f7fffff, 0x00000001, 0};
  return from_bits((bits & kSign) | kMagnitudes[bits % kMagnitudes.size()]);
}

float next_value(ValueKind kind, const std::vector<float>& earlier, std::int64_t count, std::mt19937_64& random) {
  const std::uint64_t bits = random();
  switch (kind) {
    case ValueKind::normal:
      return bell(bits);
    case ValueKind::small_integers:
      return static_cast<float>(bits % 9) - 4;
    case ValueKind::non_negative:
      return static_cast<float>(bits >> 40) * 0x1p-24F;
    case ValueKind::wide_range:
      return with_exponent(bits, 107, 40);
    case ValueKind::cancelling:
      if (earlier.size() % 3 == 2) return -earlier[earlier.size() - 1 - bits % 2];
      return with_exponent(bits, random() % 2 == 0 ? 150 : 125, 4);
    case ValueKind::signed_zeros:
      return (bits >> 32) % 8 == 0 ? -1.0F : from_bits(bits & kSign);
    case ValueKind::subnormal:
      return with_exponent(bits, 0, 2);
    case ValueKind::rare_specials:
      return random() % static_cast<std::uint64_t>(count / 3 + 2) == 0 ? special(bits) : bell(bits);
    case ValueKind::many_specials:
      return random() % 3 == 0 ? special(bits) : bell(bits);
    case ValueKind::any_bits:
      break;
  }
  return from_bits(bits);
}

}  // namespace

std::string_view name_of(ValueKind kind) {
  constexpr std::array<std::string_view, kValueKinds> kNames{
      "normal",       "small integers", "non-negative",  "wide range",    "cancelling",
      "signed zeros", "subnormal",      "rare specials", "many specials", "any bits"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::vector<float> make_values(ValueKind kind, std::int64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<float> values;
  values.reserve(static_cast<std::size_t>(count));
  for (std::int64_t index = 0; index < count; ++index) values.push_back(next_value(kind, values, count, random));
  return values;
}

std::vector<float> draw_values(ValueKind kind, std::int64_t count) {
  const std::uint64_t seed = draw_seed();
  note(std::to_string(count) + " values, " + std::string(name_of(kind)) + ", from seed " + std::to_string(seed));
  return make_values(kind, count, seed);
}

std::vector<float> draw_values(std::int64_t count) {
  // Normal values get three more shares: specials turn long sums into NaN, which hides their order.
  const std::int64_t choice = std::max<std::int64_t>(draw(-3, kValueKinds - 1), 0);
  return draw_values(static_cast<ValueKind>(choice), count);
}

void count_value_kinds(const std::vector<float>& values) {
  const auto count_if_any = [&](const char* kind, auto test) { count_kind(kind, std::ranges::any_of(values, test)); };
  count_if_any("+0.0", [](float value) { return value == 0 && !std::signbit(value); });
  count_if_any("-0.0", [](float value) { return value == 0 && std::signbit(value); });
  count_if_any("subnormal", [](float value) { return std::fpclassify(value) == FP_SUBNORMAL; });
  count_if_any("infinity", [](float value) { return std::isinf(value); });
  count_if_any("NaN", [](float value) { return std::isnan(value); });
  const auto cancel = [](float a, float b) { return std::abs(a) > 1e6F && a + b == 0; };
  count_kind("cancellation", std::ranges::adjacent_find(values, cancel) != values.end());
}

}  // namespace samebits::properties
