#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "reference/ops/train.hpp"
#include "samebits/train.hpp"

namespace samebits::operations {
namespace {

constexpr Attribute<std::uint64_t> kSeed{{"seed", "The run's seed"}};
constexpr Attribute<std::uint64_t> kStream{{"stream", "Tells apart the uses of one seed", 0}};
constexpr Attribute<Dims> kSize{{"size", "The shape of the result"}};
constexpr Attribute<float> kLow{{"low", "The lower end", 0.0F}};
constexpr Attribute<float> kHigh{{"high", "The upper end", 1.0F}};
constexpr Attribute<std::int64_t> kCount{
    {.name = "count", .help = "How many numbers to shuffle", .least = 0, .most = kMaxElements}};
constexpr Output<std::int64_t> kOrder{{"output", "The shuffled numbers, as int64"}};

RandomStream stream_of(const Call& c) { return {c[kSeed], c[kStream]}; }

void uniform_draws(Cases& cases) {
  for (const ConstView& x : cases.matrices()) {
    cases.add().with(kSize, x.shape()).with(kLow, -0.3F).with(kHigh, 0.7F).with(kSeed, 2024).with(kStream, 3);
  }
}

Operation uniform_row() {
  return {
      .name = "random_uniform",
      .summary = "Seeded numbers that are spread evenly over a range",
      .example = "--size 2,3 --seed 1 -o y.npy",
      .attributes = {&kSize, &kLow, &kHigh, &kSeed, &kStream},
      .outputs = {{&kOutput, value_of<kSize>}},
      .fast = [](const Call& c,
                 const Options& options) { random_uniform(stream_of(c), c[kLow], c[kHigh], c[kOutput], options); },
      .reference =
          [](const Plain& p) {
            p.put(kOutput, reference::random_uniform(p[kSeed], p[kStream], p[kLow], p[kHigh], p[kSize]));
          },
      .cases = {{uniform_draws}},
  };
}

Shape permutation_shape(const Call& c) {
  if (0 <= c[kCount] && c[kCount] <= kMaxElements) return {c[kCount]};
  throw Error(ErrorCode::invalid_argument, "count is " + std::to_string(c[kCount]) + "; it must be from 0 to 2^40");
}

void as_floats(std::vector<AnyTensor>& results) {
  const ConstIndexView order = *results[0].view().get_if<std::int64_t>();
  Tensor floats(order.shape());
  std::copy_n(order.data(), order.size(), floats.data());
  results[0] = std::move(floats);
}

void permutations(Cases& cases) {
  for (const ConstView& x : cases.matrices()) {
    cases.add().with(kCount, x.size()).with(kSeed, 2024).with(kStream, 4).as_recorded = as_floats;
  }
}

Operation permutation_row() {
  return {
      .name = "random_permutation",
      .summary = "The numbers below a count, in a seeded order",
      .example = "--count 10 --seed 1 -o y.npy",
      .attributes = {&kCount, &kSeed, &kStream},
      .outputs = {{&kOrder, permutation_shape}},
      .fast = [](const Call& c, const Options& /*options*/) { random_permutation(stream_of(c), c[kOrder]); },
      .reference =
          [](const Plain& p) { p.put(kOrder, reference::random_permutation(p[kSeed], p[kStream], p[kCount])); },
      .cases = {{permutations}},
  };
}

}  // namespace

std::vector<Operation> random_rows() { return {uniform_row(), permutation_row()}; }

}  // namespace samebits::operations
