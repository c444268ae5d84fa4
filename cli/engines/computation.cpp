#include "cli/engines/computation.hpp"

#include <bit>

namespace samebits::cli {

static_assert(std::endian::native == std::endian::little);

Result blank_result(const Computation& computation) {
  Result result{Tensor(computation.output, std::bit_cast<float>(0xffdead00))};
  if (computation.has_indices) result.indices = IndexTensor(computation.output, -2);
  return result;
}

std::vector<std::string_view> bytes_of(const Result& result) {
  if (result.indices) return {bytes_of(result.values), bytes_of(*result.indices)};
  return {bytes_of(result.values)};
}

}  // namespace samebits::cli
