// The fast shape checks, on 64-bit words, answer as the document's do on unbounded naturals.
#include "fast/index/conv_shape.hpp"

#include "properties/proofs/naturals.hpp"
#include "properties/proofs/proof.hpp"
#include "reference/spec/kernel_shape.hpp"
#include "reference/spec/tensor_window.hpp"

namespace samebits::proofs {
namespace {

namespace index = fast::index;
namespace doc = reference::spec::kernel_shape;

constexpr std::int64_t kLargestWord = two_to(32) - 1;

// Any seven dimensions that `check_conv` takes, and any lengths.
struct AnyShape {
  explicit AnyShape(Proof& proof)
      : dimensions{proof.any<Natural>("input_channels", 0, kLargestWord),
                   proof.any<Natural>("output_channels", 0, kLargestWord),
                   proof.any<Natural>("height", 0, kLargestWord),
                   proof.any<Natural>("width", 0, kLargestWord),
                   proof.any<Natural>("kernel", 0, kLargestWord),
                   proof.any<Natural>("stride", 0, kLargestWord),
                   proof.any<Natural>("padding", 0, kLargestWord)},
        input(proof.any<Natural>("input_length", 0, UINT64_MAX)),
        weight(proof.any<Natural>("weight_length", 0, UINT64_MAX)) {}

  index::ConvShape<Uint64> fast() const {
    const auto& [ci, co, height, width, kernel, stride, padding] = dimensions;
    return index::square_shape(Uint64(ci), Uint64(co), Uint64(height), Uint64(width), Uint64(kernel), Uint64(stride),
                               Uint64(padding));
  }

  doc::Dimensions<Natural> dimensions;
  Natural input;
  Natural weight;
};

// More than the machines that `Machine.Limits` admits. The last two members carry no number that the checks read.
struct AnyLimits {
  explicit AnyLimits(Proof& proof)
      : dimension(proof.any<Integer>("dimension", 0, two_to(31))),
        capacity(proof.any<Integer>("capacity", 0, two_to(31))),
        coordinate(proof.any<Integer>("coordinate", 0, two_to(31))) {}

  index::ShapeLimits<Uint64> fast() const { return {Uint64(dimension), Uint64(capacity), Uint64(coordinate)}; }

  Word dimension;
  Word capacity;
  Word coordinate;
  std::monostate half_word;
  std::monostate facts;
};

// What `capped_product` promises.
Truth stands_for(Integer capped, Integer exact) {
  return 0 <= capped && (capped == exact || (kLargestWord <= capped && kLargestWord <= exact));
}

TEST(ShapeProofs, ACappedProductComparesAsTheTrueOneDoes) {
  Proof proof;
  const Uint64 a = proof.any<Uint64>("a", 0, UINT64_MAX);
  const Uint64 b = proof.any<Uint64>("b", 0, UINT64_MAX);
  const Integer capped = index::capped_product(a, b);
  proof.show(stands_for(capped, Integer(a) * b), capped == Integer(a) * b, b == 1);
}

// Covers: kernel_shape.valid, kernel_shape.Dimensions
TEST(ShapeProofs, ValidEqualsTheDocuments) {
  Proof proof;
  const AnyShape shape(proof);
  const Natural bias = proof.any<Natural>("bias_length", 0, UINT64_MAX);
  const Truth expected = doc::valid(shape.dimensions, shape.input, shape.weight, bias);
  index::ConvShape<Uint64> fast = shape.fast();
  const Truth valid = index::valid(fast, Uint64(shape.input), Uint64(shape.weight), Uint64(bias));
  const Integer co = fast.output_channels;
  const Integer ci = fast.input_channels;
  proof.step(co * ci * fast.taps == co * (ci * fast.taps));
  fast.rows.pad_after = Uint64(0);
  proof.show(valid == expected,
             index::valid(fast, Uint64(shape.input), Uint64(shape.weight), Uint64(bias)) == expected);
}

// Covers: kernel_shape.axis_size, kernel_shape.direct_bounds, kernel_shape.packed_bounds
// Covers: kernel_shape.supports_direct, kernel_shape.supports_packed
TEST(ShapeProofs, DirectAndPackedBoundsEqualTheDocuments) {
  Proof proof;
  const AnyShape shape(proof);
  const AnyLimits limits(proof);
  const auto& [ci, co, height, width, kernel, stride, padding] = shape.dimensions;
  const index::ConvShape<Uint64> fast = shape.fast();
  const Integer rows = doc::axis_size(height, kernel, stride, padding);
  const Integer columns = doc::axis_size(width, kernel, stride, padding);
  proof.step(index::axis_size(fast.rows) == rows);
  proof.step(index::axis_size(fast.columns) == columns);
  proof.step(stands_for(index::output_positions(fast), rows * columns));
  proof.step(stands_for(index::output_elements(fast), co * (rows * columns)));
  const Truth direct = index::direct_bounds(limits.fast(), fast, Uint64(shape.input), Uint64(shape.weight));
  const Truth expected_direct = doc::supports_direct(limits, shape.dimensions, shape.input, shape.weight);
  proof.show(direct == expected_direct, (direct && index::output_elements(fast) < limits.capacity) == expected_direct);

  const Integer padded = index::round_up<Integer>(rows * columns, 8);
  proof.step(stands_for(index::round_up(index::output_positions(fast), Uint64(8)), padded));
  proof.step(stands_for(index::capped_product(fast.input_channels, fast.taps), ci * (kernel * kernel)));
  proof.step(stands_for(index::packed_input_elements(fast), padded * (ci * (kernel * kernel))));
  proof.step(stands_for(index::packed_output_elements(fast), padded * co));
  const Truth packed = index::packed_bounds(limits.fast(), fast, Uint64(shape.input), Uint64(shape.weight));
  const Truth expected_packed = doc::supports_packed(limits, shape.dimensions, shape.input, shape.weight);
  proof.show(packed == expected_packed, direct == expected_packed);
  proof.show(implies(expected_packed, expected_direct), implies(expected_direct, expected_packed));
}

// Covers: tensor_window.out_extent, kernel_shape.axis_size
TEST(ShapeProofs, OutExtentEqualsAxisSizeWhileTheKernelFitsAndNothingWraps) {
  Proof proof;
  const Word extent(proof.any<Integer>("extent", 0, kLargestWord));
  const Word kernel(proof.any<Integer>("kernel", 1, kLargestWord));
  const Word stride(proof.any<Integer>("stride", 1, kLargestWord));
  const Word padding(proof.any<Integer>("padding", 0, kLargestWord));
  const Integer padded = extent + 2 * Integer(padding);
  proof.assume(padded <= kLargestWord);
  const Truth agree = reference::spec::tensor_window::out_extent(extent, kernel, stride, padding) ==
                      doc::axis_size(Natural(extent), Natural(kernel), Natural(stride), Natural(padding));
  proof.show(implies(kernel <= padded, agree), agree, stride == 1);
}

}  // namespace
}  // namespace samebits::proofs
