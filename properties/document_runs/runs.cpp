#include "properties/document_runs/runs.hpp"

#include <bit>
#include <fstream>

#include <nlohmann/json.hpp>

#include "reference/ops/scalar.hpp"

namespace samebits::properties {
namespace {

using Json = nlohmann::json;
using reference::Extents;

reference::Tensor tensor_in(const Json& json, const char* shape, const char* bits) {
  reference::Tensor tensor{json.value(shape, Extents()), {}};
  for (const std::uint32_t word : json.value(bits, std::vector<std::uint32_t>()))
    tensor.values.push_back(std::bit_cast<float>(word));
  return tensor;
}

Recorded read_run(const Json& json) {
  const Json &arguments = json.at("args"), verdict = json.value("expected", Json::object());
  Recorded run{.computes = json.at("op") != "permute",
               .input = tensor_in(json, "shape", "input_bits"),
               .weight = tensor_in(arguments, "weight_shape", "weight_bits"),
               .bias = tensor_in(arguments, "", "bias_bits"),
               .dy = tensor_in(arguments, "dy_shape", "dy_bits"),
               .expected = tensor_in(json, "expected_shape", "expected_bits"),
               .axes = arguments.value("axes", Extents()),
               .size = arguments.value("size", Extents()),
               .sources = json.value("expected_source", Extents()),
               .kernel = arguments.value("kernel", 1),
               .stride = arguments.value("stride", 1),
               .padding = arguments.value("padding", 0),
               .outputs = arguments.value("outputs", 0),
               .group = arguments.value("group", std::int64_t{0}),
               .adds = arguments.value("fold", "") == "add",
               .bands = arguments.value("bands", Recorded::Bands()),
               .expected_bands = json.value("expected_bands", Recorded::Bands()),
               .rejected = json.value("rejected", ""),
               .valid = verdict.value("valid", false),
               .direct = verdict.value("direct", false),
               .packed = verdict.value("packed", false)};
  run.bias.shape = {std::ssize(run.bias.values)};
  return run;
}

}  // namespace

void Recorded::require_result(const Extents& shape, std::span<const float> values) const {
  if (shape != expected.shape) fail("the shape is " + list_text(shape) + ", not " + list_text(expected.shape));
  std::vector<float> found(values.begin(), values.end());
  for (float& value : found) value = computes ? reference::canonical(value) : value;
  require_same_bits(found, expected.values);
}

std::vector<float> Recorded::band_cells(std::size_t band) const {
  const Extents& shape = input.shape;
  const std::int64_t width = shape.end()[-1], height = shape.end()[-2],
                     channels = shape.size() > 2 ? shape.end()[-3] : 1;
  const auto [top, rows] = bands[band];
  std::vector<float> cells;
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    const auto begin = input.values.begin() + ((top / height * channels + channel) * height + top % height) * width;
    cells.insert(cells.end(), begin, begin + rows * width);
  }
  return cells;
}

void for_each_run(const std::string& operation, int count, const std::function<void(const Recorded&)>& check) {
  static const Json cases = Json::parse(std::ifstream(SAMEBITS_RUNS)).at("cases");
  int found = 0;
  for (std::size_t number = 0; number < cases.size(); ++number) {
    if (cases[number].at("op") != operation) continue;
    ++found;
    try {
      check(read_run(cases[number]));
    } catch (const std::exception& error) {
      ADD_FAILURE() << "case " << number << ", counted from 0: " << error.what();
    }
  }
  EXPECT_EQ(found, count);
}

}  // namespace samebits::properties
