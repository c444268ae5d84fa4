// Writes the sample models as ONNX files, with their inputs, for `make demo` and the manual.
#include <fstream>
#include <iostream>

#include "graph/files/onnx.hpp"
#include "graph/samples/samples.hpp"

int main(int argc, char** argv) try {
  using namespace samebits;
  if (argc != 2) throw std::invalid_argument("it takes the directory to write to");
  const std::filesystem::path directory = argv[1];
  std::filesystem::create_directories(directory);
  for (const auto& [name, make] : graph::samples()) {
    const graph::Sketch sketch = make();
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(directory / (std::string(name) + ".onnx"), std::ios::binary);
    file << graph::to_onnx(sketch.graph) << std::flush;
    for (const auto& [input, array] : sketch.inputs) save_npy(directory / (input + ".npy"), array);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "samebits_samples: " << error.what() << '\n';
  return 2;
}
