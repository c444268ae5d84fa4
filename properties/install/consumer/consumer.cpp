// Prints the bits of results that fast-math, flush-to-zero or a fused multiply-add would change.
#include <bit>
#include <cstdio>
#include <samebits/samebits.hpp>

namespace {

using samebits::Tensor;

float from_bits(std::uint32_t bits) { return std::bit_cast<float>(bits); }

void print(const char* name, const Tensor& result) {
  std::printf("%s %08x\n", name, std::bit_cast<std::uint32_t>(result.values().front()));
}

}  // namespace

int main() {
  print("order", samebits::sum(Tensor::of({5}, {16777216, 1, 1, 1, 1})));
  print("subnormals", samebits::sum(Tensor({1024}, from_bits(1))));
  print("threads",
        samebits::sum(Tensor({1 << 22}, from_bits(1)), {.order = samebits::SumOrder::grouped}, {.threads = 3}));

  const float a = from_bits(0x3f800800);  // 1 + 2^-12
  print("unfused", samebits::conv2d(Tensor::of({2, 1, 1}, {-1, a}), Tensor::of({1, 2, 1, 1}, {1, a})));
  print("nan", samebits::max_pool2d(Tensor::of({2, 2}, {1, from_bits(0xffc00001), 2, 3}), {.window = {.kernel = 2}}));
  print("zeros", samebits::max_pool2d(Tensor::of({1, 2}, {from_bits(0x80000000), 0}), {.window = {.kernel = {1, 2}}}));
  print("division", samebits::avg_pool2d(Tensor::of({3, 3}, {9, 1, 1, 1, 1, 1, 1, 1, 1}), {.window = {.kernel = 3}}));

  try {
    samebits::permute(Tensor({2, 3}), {0, 0});
  } catch (const samebits::Error& error) {
    std::printf("caught %d\n", error.code() == samebits::ErrorCode::invalid_argument);
  }
}
