// Runs a fuzz target on the named files, without libFuzzer.
#include <fstream>
#include <iterator>
#include <vector>

#include "properties/fuzz/target.hpp"

int main(int argc, char** argv) {
  samebits::properties::claim(argc > 1, "there are files to replay");
  for (int word = 1; word < argc; ++word) {
    std::fprintf(stderr, "%s\n", argv[word]);
    std::ifstream file(argv[word], std::ios::binary);
    samebits::properties::claim(file.is_open(), "the file can be read");
    const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
}
