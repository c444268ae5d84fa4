// The fast path gives what the documents gave, on every instruction set and for several plans. Its limits are wider
// than theirs, so of their rejections it shares only those that no limit explains.

#include <algorithm>

#include "properties/document_runs/runs.hpp"
#include "properties/support/variants.hpp"
#include "samebits/samebits.hpp"

namespace samebits::properties {
namespace {

ConstView view_of(const reference::Tensor& tensor) { return {tensor.values, tensor.shape}; }

void require_everywhere(const Recorded& run, const std::function<Tensor(const Options&)>& call) {
  for_every_variant([&](const Options& options) {
    const Tensor result = call(options);
    run.require_result(result.shape().to_vector(), result.values());
  });
}

TEST(DocumentRuns, TheFastSums) {
  for_each_run("sum", 27, [](const Recorded& run) {
    if (run.rejected.empty())
      require_everywhere(run, [&](const Options& options) { return sum(view_of(run.input), {}, options); });
  });
}

TEST(DocumentRuns, TheFastPermutes) {
  for_each_run("permute", 22, [](const Recorded& run) {
    const auto call = [&](const Options& options) { return permute(view_of(run.input), run.axes, options); };
    if (run.rejected.empty()) require_everywhere(run, call);
    if (run.rejected == "Axis.valid") {
      EXPECT_THROW(call({}), Error);
    }
  });
}

Tensor pooled(const Recorded& run, const auto& input, const Options& options) {
  const PoolWindow window{run.kernel, run.stride, run.padding};
  if (run.adds) return pool2d(input, window, std::plus<float>(), 0.0F, options);
  return max_pool2d(input, {window, NanPolicy::ignore}, options);
}

void require_in_bands(const Recorded& run) {
  const Shape shape = run.input.shape;
  std::vector<std::vector<float>> cells;
  std::vector<ConstBand> bands;
  std::vector<std::int64_t> rows, expected_rows;
  for (const auto& band : run.bands) {
    bands.push_back({cells.emplace_back(run.band_cells(cells.size())).data(), band.second});
    rows.push_back(band.second);
  }
  for (const auto& band : run.expected_bands) expected_rows.push_back(band.second);
  REQUIRE(pool2d_band_rows(shape, rows, {run.kernel, run.stride, run.padding}) == expected_rows);
  require_everywhere(run, [&](const Options& options) { return pooled(run, ConstBandedView(bands, shape), options); });
}

TEST(DocumentRuns, TheFastPoolingsAndTheirBands) {
  for_each_run("pool2d", 92, [](const Recorded& run) {
    const auto call = [&](const Options& options) { return pooled(run, view_of(run.input), options); };
    if (!run.rejected.empty()) {
      if (std::max(run.stride, run.padding) <= 65535) {
        EXPECT_THROW(call({}), Error);
      }
      return;
    }
    require_everywhere(run, call);
    if (!run.bands.empty()) require_in_bands(run);
  });
}

TEST(DocumentRuns, TheFastShapeChecks) {
  for_each_run("shape", 52, [](const Recorded& run) {
    const auto word = [](std::int64_t number) { return static_cast<std::uint64_t>(number); };
    const reference::Extents &input = run.input.shape, &output = run.expected.shape;
    const ConvCheck check = check_conv({word(input[0]), word(run.outputs), word(input[1]), word(input[2]),
                                        word(run.kernel), word(run.stride), word(run.padding)});
    REQUIRE(check.output_height == word(output[1]) && check.output_width == word(output[2]));
    REQUIRE(check.valid == run.valid && check.direct == run.direct && check.packed == run.packed);
  });
}

TEST(DocumentRuns, TheFastConvolutionsAndGradients) {
  for_each_run("bias_grad", 35, [](const Recorded& run) {
    const auto call = [&](const Options& options) { return conv2d_bias_grad(view_of(run.input), run.group, options); };
    if (run.group > 0) return require_everywhere(run, call);
    EXPECT_THROW(call({}), Error);
  });
  for_each_run("weight_grad", 14, [](const Recorded& run) {
    require_everywhere(run, [&](const Options& options) {
      return conv2d_weight_grad(view_of(run.input), view_of(run.dy), {run.kernel, {run.stride, run.padding}, run.group},
                                options);
    });
  });
  for_each_run("conv", 15, [](const Recorded& run) {
    require_everywhere(run, [&](const Options& options) {
      return conv2d(view_of(run.input), view_of(run.weight), view_of(run.bias), {run.stride, run.padding}, options);
    });
  });
  for_each_run("input_grad", 15, [](const Recorded& run) {
    require_everywhere(run, [&](const Options& options) {
      return conv2d_input_grad(view_of(run.input), view_of(run.weight), {run.size[0], run.size[1]},
                               {run.stride, run.padding}, options);
    });
  });
}

}  // namespace
}  // namespace samebits::properties
