#include <bit>
#include <iterator>

#include "cli/fixed_cases/cases.hpp"

namespace samebits::cli {
namespace {

// One step of SplitMix64.
std::uint64_t mixed(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

std::uint32_t bits_for(Fill fill, std::uint64_t random) {
  constexpr std::uint32_t kTies[] = {0x00000000, 0x80000000, 0x3f800000, 0xbf800000, 0xff800000};
  constexpr std::uint32_t kSpecials[] = {0x7fc00000, 0xffc12345, 0x7f800001, 0x7f800000,
                                         0xff800000, 0x00000000, 0x80000000, 0x7f7fffff};
  const std::uint32_t sign_and_fraction = random & (fill == Fill::positive ? 0x007fffff : 0x807fffff);
  const std::uint32_t choice = random >> 32;
  if (fill == Fill::tiny) return sign_and_fraction | choice % 3 << 23;
  if (fill == Fill::ties) return kTies[choice % std::size(kTies)];
  if (fill == Fill::special && choice % 1024 < std::size(kSpecials)) return kSpecials[choice % 1024];
  return sign_and_fraction | (120 + choice % 16) << 23;
}

}  // namespace

ConstView Cases::input(char role, const Shape& shape, Fill fill) {
  std::uint64_t seed = mixed(role);
  for (const std::int64_t extent : shape) seed = mixed(seed + extent);
  Tensor& tensor = inputs_.emplace_back(Tensor::uninitialized(shape));
  for (float& value : tensor.values()) value = std::bit_cast<float>(bits_for(fill, mixed(seed++)));
  return tensor.view();
}

}  // namespace samebits::cli
