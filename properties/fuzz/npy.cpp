// Any bytes are an array or a refusal, the same from a file and from a pipe, and what is written reads back.
#include <sys/mman.h>

#include "graph/npy/error.hpp"
#include "graph/npy/read.hpp"
#include "graph/npy/write.hpp"
#include "properties/fuzz/target.hpp"

namespace samebits::properties {
namespace {

constexpr std::size_t kPipeBytes = 4096;
constexpr std::int64_t kMostElements = 1 << 24;

// The array as the command would write it, or nothing if it is refused.
std::string rewritten(const graph::Descriptor& source) try {
  graph::NpyReader reader("/proc/self/fd/" + std::to_string(source.number()));
  if (element_count(reader.shape()) > kMostElements) return "";
  const graph::ArrayBytes array = reader.type().is_integer() ? graph::array_bytes(reader.read<std::int64_t>())
                                                             : graph::array_bytes(reader.read<float>());
  return array.header + std::string(array.elements);
} catch (const graph::FileError& refusal) {
  claim(graph::printable(refusal.what()) == refusal.what(), "a message escapes the bytes that it quotes");
  return "";
}

void fill(const graph::Descriptor& file, std::string_view bytes) {
  claim(write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes), "the input can be written");
}

std::string through_file(std::string_view bytes) {
  const graph::Descriptor file(memfd_create("input", 0));
  fill(file, bytes);
  return rewritten(file);
}

std::string through_pipe(std::string_view bytes) {
  int ends[2];
  claim(pipe(ends) == 0, "a pipe can be made");
  fill(graph::Descriptor(ends[1]), bytes);
  return rewritten(graph::Descriptor(ends[0]));
}

}  // namespace
}  // namespace samebits::properties

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace samebits::properties;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string array = through_file(bytes);
  if (array.empty()) return 0;
  claim(through_file(array) == array, "a written array reads back");
  claim(size > kPipeBytes || through_pipe(bytes) == array, "a pipe gives the file's array");
  return 0;
}
