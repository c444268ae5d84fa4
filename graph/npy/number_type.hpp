#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace samebits::graph {

// One of NumPy's real number types.
struct NumberType {
  std::string_view code;  // As in a header, without the byte order: "f8".
  std::string_view name;  // "float64".
  std::size_t bytes;
  // Each converts `values.size()` little-endian elements.
  void (*round)(const char* stored, std::span<float> values);         // To nearest even. A float32 keeps every bit.
  void (*to_double)(const char* stored, std::span<double> values);    // Likewise.
  void (*widen)(const char* stored, std::span<std::int64_t> values);  // Modulo 2^64. Null unless it is an integer.

  bool is_float32() const { return code == "f4"; }
  bool is_float64() const { return code == "f8"; }
  bool is_unsigned() const { return code.starts_with('u'); }
  bool is_bool() const { return code == "b1"; }
  bool is_integer() const { return widen != nullptr; }
};

// How a file stores each element.
struct StoredType {
  NumberType number;
  bool big_endian = false;
};

// Reads a header's `descr`, such as "<f4". For what is no real number, refuses `file` and says what it holds.
StoredType parse_stored_type(std::string_view descr, const std::string& file);

}  // namespace samebits::graph
