#pragma once

#include <string>
#include <string_view>

#include "graph/npy/input_file.hpp"
#include "graph/npy/number_type.hpp"
#include "samebits/shape.hpp"

namespace samebits::graph {

inline constexpr std::string_view kMagic = "\x93NUMPY";
inline constexpr std::size_t kMaxHeaderBytes = std::size_t{1} << 20;

struct NpyHeader {
  StoredType type;
  bool fortran_order = false;
  Shape shape;  // Within the library's limits.
};

// Reads up to the first element. Refuses anything but a .npy file of real numbers, and says what it is instead.
NpyHeader read_header(InputFile& file);

}  // namespace samebits::graph
