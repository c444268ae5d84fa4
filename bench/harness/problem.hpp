// One benchmark case and its data. No header of the library is included, so the peers never need compiling again.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace bench {

using Extents = std::vector<std::int64_t>;

// Reads `8,64,56`. Throws for anything else.
Extents parse_list(const std::string& text);

// A row-major tensor, on a cache line's edge and in huge pages where the system gives them. Copies share the floats.
class Array {
 public:
  Array() = default;
  // An array of wider or narrower elements is a `size` of floats that holds their bytes.
  explicit Array(Extents shape, std::int64_t element_bytes = sizeof(float));

  Array copy() const;
  const Extents& shape() const { return shape_; }
  std::int64_t size() const { return size_; }
  float* data() const { return data_.get(); }
  std::span<float> values() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  Extents shape_;
  std::int64_t size_ = 0;
  std::shared_ptr<float> data_;
};

// Seeded values of a kind that docs/benchmark.md lists.
Array make_data(const Extents& shape, const std::string& kind, std::uint64_t seed);

// `[N, C, ...]` as `[N, ..., C]`, and back into an array of the first kind.
Array to_channels_last(const Array& channels_first);
void from_channels_last(const Array& channels_last, const Array& channels_first);

// What the peers are asked for. `other` is any further row of the table of operations, which is timed without them.
enum class Operation {
  permute,
  sum,
  max_pool,
  avg_pool,
  bias_grad,
  conv,
  weight_grad,
  input_grad,
  matmul,
  max_pool_grad,
  avg_pool_grad,
  peak,
  other
};

struct TableCall;

// A sum over neighbouring axes, as one over the middle axis of three.
struct SumLayout {
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
};

// Square windows over `[N, C, H, W]`. A linear layer has planes of one cell.
struct Layer {
  std::int64_t images = 1, channels = 1, height = 1, width = 1;
  std::int64_t outputs = 1, output_height = 1, output_width = 1;
  std::int64_t kernel = 1, stride = 1, padding = 0, groups = 1;
};

// `[..., M, K]` times `[..., K, N]`, with the same leading axes. A transposed operand has K and the other axis
// exchanged in memory.
struct Product {
  std::int64_t batches = 1, m = 1, k = 1, n = 1;
  bool left_is_transposed = false, right_is_transposed = false;
};

struct Problem {
  // Parses a line such as `conv 8,64,56,56 outputs=64 kernel=3 padding=1`, as docs/benchmark.md describes.
  explicit Problem(const std::string& text);

  bool has_peers() const { return operation < Operation::peak; }
  bool is_pooling() const { return operation == Operation::max_pool || operation == Operation::avg_pool; }
  bool is_convolution() const { return operation >= Operation::conv && operation <= Operation::input_grad; }
  bool is_pooling_gradient() const {
    return operation == Operation::max_pool_grad || operation == Operation::avg_pool_grad;
  }
  bool is_linear() const { return is_convolution() && x.shape().size() == 2; }
  // The elements that a plain loop moves, adds or compares, or the products that it forms.
  std::int64_t steps() const;
  std::int64_t bytes() const;

  std::shared_ptr<TableCall> table;  // Null for the peaks.

  // The same call, as the peers take it.
  std::string operation_name;
  Operation operation = Operation::permute;
  Extents axes;
  bool grouped = false;
  SumLayout sum;
  Layer layer;
  Product product;
  bool fused = false;
  Array x, weight, dy;  // A bias gradient reads `x`, and a product's right side is `weight`. What is unused is empty.
  Array output;         // Every contender writes here, so none is favoured by where its memory lies.
};

}  // namespace bench
