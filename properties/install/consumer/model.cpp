// Prints the digest of a model's first output. The arguments are the model, an input's name and its file.
#include <iostream>
#include <samebits/model.hpp>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const auto outputs = samebits::Model(argv[1]).run({{argv[2], samebits::load_npy(argv[3])}});
  std::cout << samebits::digest(outputs.begin()->second);
}
