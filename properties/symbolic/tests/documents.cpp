// The documents' own operations, on all shapes and windows up to the bounds that docs/proofs.md states. The other side
// is the mirror itself. The plain loops, which stand in for it on larger shapes, are shown equal to it too.

#include <algorithm>
#include <numeric>

#include "properties/symbolic/prove/line.hpp"
#include "properties/symbolic/tests/generic_pool.hpp"
#include "properties/symbolic/tests/support.hpp"

namespace samebits::symbolic {
namespace {

using operations::Engine;
using std::to_string;
using Numbers = std::vector<std::int64_t>;

// Calls `visit` with every list whose entries lie from `least` to `most`.
void for_each_list(const Numbers& least, const Numbers& most, const std::function<void(const Numbers&)>& visit) {
  for (Numbers list = least;;) {
    visit(list);
    std::size_t place = 0;
    for (; place < list.size() && list[place] == most[place]; ++place) list[place] = least[place];
    if (place == list.size()) return;
    ++list[place];
  }
}

class AllShapes : public testing::Test {
 protected:
  void prove(const operations::Case& subject, const std::string& name) {
    try {
      Claim(subject, Engine::spec).prove(Engine::reference, {}, 0);
      const Proved proved = require_proved(subject, Engine::spec);
      excused_ += proved.excused_variants > 0 ? 1 : 0;
      with_premises_ += proved.findings.every_path ? 0 : 1;
      ++cases_;
    } catch (const std::exception& error) {
      properties::fail(name + ": " + error.what());
    }
  }
  void prove(const std::string& line) { prove(NamedCase(line).subject, line); }

  int cases_ = 0;
  int excused_ = 0;
  int with_premises_ = 0;  // Their paths were too many to follow all.
};

TEST_F(AllShapes, Permute) {
  for (std::size_t rank = 1; rank <= 4; ++rank) {
    for_each_list(Numbers(rank, 1), Numbers(rank, rank < 4 ? 5 : 3), [&](const Numbers& shape) {
      Numbers axes(rank);
      std::iota(axes.begin(), axes.end(), 0);
      do {
        prove("permute " + commas(shape) + " axes=" + commas(axes));
      } while (std::ranges::next_permutation(axes).found);
    });
  }
  EXPECT_EQ(cases_, 5 + 25 * 2 + 125 * 6 + 81 * 24);
  EXPECT_EQ(excused_ + with_premises_, 0);
}

TEST_F(AllShapes, Sum) {
  for_each_list({1, 1, 1, 1, 0}, {4, 4, 4, 7, 4}, [&](const Numbers& list) {
    Numbers axes;
    for (int axis = 0; axis < 3; ++axis) {
      if ((list[3] >> axis & 1) != 0) axes.push_back(axis);
    }
    const std::string order = list[4] == 0 ? "" : " order=grouped group=" + to_string(list[4]);
    prove("sum " + commas({list[0], list[1], list[2]}) + " axes=" + commas(axes) + order);
  });
  EXPECT_EQ(cases_, 64 * 7 * 5);
  EXPECT_EQ(excused_ + with_premises_, 0);
}

TEST_F(AllShapes, Pooling) {
  for_each_list({1, 1, 1, 1, 0}, {6, 6, 4, 3, 2}, [&](const Numbers& list) {
    const std::int64_t height = list[0], width = list[1], kernel = list[2], stride = list[3], padding = list[4];
    if (std::min(height, width) + 2 * padding < kernel) return;
    const std::string window = commas({height, width}) + " kernel_size=" + to_string(kernel) +
                               " stride=" + to_string(stride) + " padding=" + to_string(padding);
    prove("max_pool2d " + window);
    prove("max_pool2d " + window + " ignore_nan=true");
    prove("avg_pool2d " + window);
    prove(generic_pooling(ConstView(nullptr, {height, width}), {kernel, stride, padding}), "pool2d " + window);
  });
  EXPECT_EQ(excused_, 0);
  std::cout << cases_ << " cases, of which " << with_premises_ << " keep premises\n";
}

TEST_F(AllShapes, BiasGradient) {
  for_each_list({1, 1, 1, 1, 1}, {5, 2, 4, 4, 9}, [&](const Numbers& list) {
    prove("bias-grad " + commas({list[0], list[1], list[2], list[3]}) + " group=" + to_string(list[4]));
  });
  EXPECT_EQ(cases_, 5 * 2 * 4 * 4 * 9);
  EXPECT_EQ(excused_ + with_premises_, 0);
}

TEST_F(AllShapes, WeightGradient) {
  for_each_list({1, 1, 1, 1, 1, 1, 0, 1}, {3, 2, 3, 3, 3, 2, 1, 4}, [&](const Numbers& list) {
    const std::int64_t images = list[0], channels = list[1], kernel = list[4], stride = list[5], padding = list[6];
    const std::int64_t slack = 2 * padding - kernel;
    if (std::min(list[2], list[3]) + slack < 0) return;
    prove("conv2d_weight_grad " + commas({images, channels, list[2], list[3]}) +
          " grad_output=" + commas({images, channels, (list[2] + slack) / stride + 1, (list[3] + slack) / stride + 1}) +
          " weight_size=" + to_string(kernel) + " stride=" + to_string(stride) + " padding=" + to_string(padding) +
          " group=" + to_string(list[7]));
  });
  EXPECT_GT(cases_, 1000);
  EXPECT_EQ(excused_ + with_premises_, 0);
}

}  // namespace
}  // namespace samebits::symbolic
