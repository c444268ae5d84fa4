// NumPy saves a long double as "<f16" whatever its format is, so the format has to be told from the bytes.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace samebits::graph {

enum class LongDouble {
  x87,        // x86: 80 bits, then 6 bytes of padding that may hold anything.
  binary128,  // Linux on Arm, RISC-V and IBM Z.
  other,
};

inline constexpr LongDouble kNativeLongDouble = std::numeric_limits<long double>::digits == 64 ? LongDouble::x87
                                                : std::numeric_limits<long double>::digits == 113
                                                    ? LongDouble::binary128
                                                    : LongDouble::other;

// Gives a file the same format on every machine, so that two machines never read different numbers from it.
class LongDoubleCheck {
 public:
  // Takes in little-endian elements of 16 bytes each.
  void add(std::string_view elements);

  // Throws FileError unless all that was added has the format `wanted`. Bytes that are all zero have every format.
  void require_format(LongDouble wanted, const std::string& file) const;

 private:
  std::optional<LongDouble> format() const;

  // Whether any element is...
  bool nonzero_ = false;
  bool invalid_as_x87_ = false;
  bool likely_as_x87_ = false;
  bool likely_as_binary128_ = false;
};

}  // namespace samebits::graph
