#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace samebits::cli {

// One of NumPy's real number types.
struct NumberType {
  std::string_view code;  // As in a header, without the byte order: "f8".
  std::string_view name;  // "float64".
  std::size_t bytes;
  void (*round)(const char* stored, std::span<float> floats);  // From this machine's byte order.
};

// How a file stores each element.
struct StoredType {
  NumberType number;
  bool big_endian = false;

  bool is_float32() const { return number.code == "f4"; }
  // Rounds `floats.size()` stored elements to nearest even. A float32 keeps every bit.
  void decode(std::string stored, std::span<float> floats) const;
};

// Reads a header's `descr`, such as "<f4". For what is no real number, refuses `file` and says what it holds.
StoredType parse_stored_type(std::string_view descr, const std::string& file);

}  // namespace samebits::cli
