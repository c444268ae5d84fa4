// Tensors past 2^31 and 2^32 elements, where a 32-bit index would wrap. The reference cannot hold them, so each result
// is compared with a plain loop. The largest output takes 8.6 GB.

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <limits>

#include "properties/support/property.hpp"
#include "properties/support/values.hpp"
#include "samebits/samebits.hpp"

namespace samebits::properties {
namespace {

// The square of a side is just past 2^31.
constexpr std::int64_t kRows = 46349;
constexpr std::int64_t kColumns = 46351;

// One block of values, mapped over and over, so that an input takes almost no memory. The block is a prime number of
// 64 KiB pages: an index that is wrong by a power of two reads another value.
class RepeatingInput {
 public:
  RepeatingInput(const Shape& shape, ValueKind kind) : shape_(shape), blocks_(element_count(shape) / kBlockFloats + 1) {
    const std::vector<float> block = make_values(kind, kBlockFloats, run_seed());
    const int file = memfd_create("block", 0);
    REQUIRE(write(file, block.data(), kBlockBytes) == kBlockBytes);
    data_ = static_cast<float*>(mmap(nullptr, blocks_ * kBlockBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(data_ != MAP_FAILED);
    for (std::int64_t copy = 0; copy < blocks_; ++copy) {
      REQUIRE(mmap(data_ + copy * kBlockFloats, kBlockBytes, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
    }
    close(file);
  }
  ~RepeatingInput() { munmap(data_, blocks_ * kBlockBytes); }
  RepeatingInput(const RepeatingInput&) = delete;
  RepeatingInput& operator=(const RepeatingInput&) = delete;

  ConstView view() const { return {data_, shape_}; }
  float operator[](std::int64_t index) const { return data_[index % kBlockFloats]; }

 private:
  static constexpr std::int64_t kBlockFloats = 61 * 16384;
  static constexpr std::int64_t kBlockBytes = kBlockFloats * sizeof(float);

  Shape shape_;
  std::int64_t blocks_;
  float* data_;
};

void require_cell(const Tensor& output, std::int64_t index, float expected) {
  if (std::bit_cast<std::uint32_t>(output.data()[index]) == std::bit_cast<std::uint32_t>(expected)) return;
  require_same_bits(output.data()[index], expected, "cell " + std::to_string(index));
}

float pair_tree(std::vector<float> level) {
  for (std::size_t count = level.size(); count > 1; count = (count + 1) / 2) {
    for (std::size_t at = 0; at < count; at += 2)
      level[at / 2] = at + 1 < count ? level[at] + level[at + 1] : level[at];
  }
  return level.front();
}

class Large : public testing::TestWithParam<Isa> {
 protected:
  void SetUp() override {
    if (!is_supported(GetParam())) GTEST_SKIP();
  }
  const Options options{.isa = GetParam()};
};

TEST_P(Large, SumsOfEverythingAndOfEachAxis) {
  const RepeatingInput input({2 * kRows, kColumns}, ValueKind::normal);
  float strict = 0.0F;
  std::vector<float> rows(2 * kRows);
  std::vector<float> columns(kColumns);
  std::vector<float> runs((2 * kRows * kColumns + kDefaultGroup - 1) / kDefaultGroup);
  for (std::int64_t row = 0, index = 0; row < 2 * kRows; ++row) {
    for (std::int64_t column = 0; column < kColumns; ++column, ++index) {
      const float value = input[index];
      strict += value;
      rows[row] += value;
      columns[column] += value;
      runs[index / kDefaultGroup] += value;
    }
  }
  require_cell(sum(input.view(), {}, options), 0, strict);
  require_cell(sum(input.view(), {.order = SumOrder::grouped}, options), 0, pair_tree(runs));
  require_same_bits(sum(input.view(), {.axes = Axes{1}}, options).values(), rows);
  require_same_bits(sum(input.view(), {.axes = Axes{0}}, options).values(), columns);
}

TEST_P(Large, Transpose) {
  const RepeatingInput input({kRows, kColumns}, ValueKind::any_bits);
  const Tensor output = permute(input.view(), {1, 0}, options);
  for (std::int64_t column = 0; column < kColumns; ++column) {
    for (std::int64_t row = 0; row < kRows; ++row) {
      require_cell(output, column * kRows + row, input[row * kColumns + column]);
    }
  }
}

TEST_P(Large, AveragePoolingIntoAsManyCells) {
  const RepeatingInput input({kRows, kColumns}, ValueKind::normal);
  const Tensor output = avg_pool2d(input.view(), {{.kernel = 2, .stride = 1}}, options);
  ASSERT_GT(output.size(), std::numeric_limits<std::int32_t>::max());
  for (std::int64_t row = 0; row < kRows - 1; ++row) {
    for (std::int64_t column = 0; column < kColumns - 1; ++column) {
      const auto pair = [&](std::int64_t first) { return 0.0F + input[first] + input[first + 1]; };
      const std::int64_t corner = row * kColumns + column;
      require_cell(output, row * (kColumns - 1) + column, (0.0F + pair(corner) + pair(corner + kColumns)) / 4.0F);
    }
  }
}

TEST_P(Large, MaxPoolingWithIndicesInOnePlane) {
  constexpr std::int64_t kKernel = 4;
  const RepeatingInput input({2 * kRows, kColumns}, ValueKind::normal);
  const MaxPoolResult result = max_pool2d_with_indices(input.view(), {{.kernel = kKernel}}, options);
  std::int64_t cell = 0;
  for (std::int64_t top = 0; top + kKernel <= 2 * kRows; top += kKernel) {
    for (std::int64_t left = 0; left + kKernel <= kColumns; left += kKernel, ++cell) {
      std::int64_t best = top * kColumns + left;
      for (std::int64_t tap = 0; tap < kKernel * kKernel; ++tap) {
        const std::int64_t index = (top + tap / kKernel) * kColumns + left + tap % kKernel;
        if (input[index] > input[best]) best = index;
      }
      require_cell(result.values, cell, input[best]);
      REQUIRE(result.indices.data()[cell] == best);
    }
  }
  EXPECT_EQ(cell, result.values.size());
}

INSTANTIATE_TEST_SUITE_P(PastTwoToThe31, Large, testing::Values(Isa::avx2, Isa::portable),
                         [](const auto& isa) { return std::string(to_string(isa.param)); });

}  // namespace
}  // namespace samebits::properties
