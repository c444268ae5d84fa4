#include "graph/npy/write.hpp"

#include "graph/npy/header.hpp"

namespace samebits::graph {

std::string header_bytes(std::string_view descr, const Shape& shape) {
  constexpr std::size_t kHeaderAlignment = 64;
  const std::string list = to_string(shape);
  std::string dict = "{'descr': '" + std::string(descr) + "', 'fortran_order': False, 'shape': (" +
                     list.substr(1, list.size() - 2) + (shape.size() == 1 ? ",), }" : "), }");
  const std::size_t unpadded = kMagic.size() + 4 + dict.size() + 1;
  dict += std::string(kHeaderAlignment - unpadded % kHeaderAlignment, ' ') + '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dict.size() % 256),
                                       static_cast<char>(dict.size() / 256)};
  return std::string(kMagic) + version_and_length + dict;
}

}  // namespace samebits::graph
