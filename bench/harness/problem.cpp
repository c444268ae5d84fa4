#include "bench/harness/problem.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

constexpr std::int64_t kMostElements = std::int64_t{1} << 30;
constexpr std::int64_t kPeakProducts = 100'000'000;

void require(bool holds, const std::string& rule) {
  if (!holds) throw std::invalid_argument(rule);
}

// The `key=value` words of a line. Each is taken once, so that what is left over is a mistake.
class Settings {
 public:
  explicit Settings(std::istream& words) {
    for (std::string word; words >> word;) {
      const std::size_t equals = word.find('=');
      require(equals != std::string::npos, "'" + word + "' must have the form key=value");
      values_[word.substr(0, equals)] = word.substr(equals + 1);
    }
  }
  std::string text(const std::string& key, const std::string& otherwise) {
    const auto node = values_.extract(key);
    return node ? node.mapped() : otherwise;
  }
  std::int64_t number(const std::string& key, std::int64_t otherwise) {
    const Extents numbers = parse_list(text(key, std::to_string(otherwise)));
    require(numbers.size() == 1, key + " must be one number, which holds for both axes");
    return numbers[0];
  }
  void require_all_taken() const {
    if (!values_.empty()) require(false, "'" + values_.begin()->first + "' is not a key of this operation");
  }

 private:
  std::map<std::string, std::string> values_;
};

// Knuth's 64-bit congruential generator; std::mt19937 would take longer than the timings of the large cases.
class Bits {
 public:
  using result_type = std::uint32_t;
  explicit Bits(std::uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<result_type>(state_ >> 32);
  }

 private:
  std::uint64_t state_;
};

Array make_data(const Extents& shape, const std::string& kind, std::uint64_t seed) {
  const Array array(shape);
  Bits bits(seed);
  std::normal_distribution<float> normal;
  const auto uniform = [&] { return static_cast<float>(bits() >> 8) * 0x1p-24F; };
  const auto fill = [&](auto next) { std::generate_n(array.data(), array.size(), next); };
  if (kind == "signed") {
    fill([&] { return (uniform() - 0.5F) * 1.9F; });
  } else if (kind == "uniform") {
    fill(uniform);
  } else if (kind == "relu") {
    fill([&] { return std::max(normal(bits), 0.0F); });
  } else if (kind == "pixels") {
    fill([&] { return static_cast<float>(bits() >> 24); });
  } else if (kind == "normal") {
    fill([&] { return normal(bits); });
  } else if (kind == "alternating") {
    fill([&, last = 0.0F]() mutable { return last = last > 0 ? -last : uniform() + 0.5F; });
  } else {
    require(false, "data is '" + kind + "'; it must be signed, uniform, relu, pixels, normal or alternating");
  }
  return array;
}

Operation operation_named(const std::string& name) {
  const std::vector<std::string> names = {"permute", "sum",         "max-pool",   "avg-pool", "bias-grad",
                                          "conv",    "weight-grad", "input-grad", "peak"};
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "'" + name + "' is not an operation");
  return static_cast<Operation>(found - names.begin());
}

Extents describe_permute(Problem& problem, Settings& settings) {
  const Extents& shape = problem.x.shape();
  Extents all(shape.size()), output;
  std::iota(all.begin(), all.end(), 0);
  if (const std::string axes = settings.text("axes", ""); !axes.empty()) problem.axes = parse_list(axes);
  require(std::is_permutation(all.begin(), all.end(), problem.axes.begin(), problem.axes.end()),
          "axes must name each axis once");
  for (const std::int64_t axis : problem.axes) output.push_back(shape[axis]);
  return output;
}

Extents describe_sum(Problem& problem, Settings& settings) {
  const Extents& shape = problem.x.shape();
  const std::string order = settings.text("order", "strict"), axes = settings.text("axes", "all");
  require(order == "strict" || order == "grouped", "order is '" + order + "'; it must be strict or grouped");
  problem.grouped = order == "grouped";
  Extents run(axes == "all" ? shape.size() : parse_list(axes).size()), output;
  std::iota(run.begin(), run.end(), axes == "all" ? 0 : parse_list(axes)[0]);
  require((axes == "all" || run == parse_list(axes)) && run.back() < std::ssize(shape),
          "axes must be neighbouring axes of the shape, ascending");
  problem.axes = run;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    (axis < run.front()  ? problem.sum.outer
     : axis > run.back() ? problem.sum.inner
                         : problem.sum.length) *= shape[axis];
    if (axis < run.front() || axis > run.back()) output.push_back(shape[axis]);
  }
  return output;
}

Extents describe_layer(Problem& problem, Settings& settings) {
  Extents shape = problem.x.shape();
  require(shape.size() == 4 || problem.is_linear(), "the shape must be N,C,H,W, or N,C for a linear layer");
  shape.resize(4, 1);
  Layer& layer = problem.layer = {shape[0], shape[1], shape[2], shape[3], shape[1]};
  if (problem.operation == Operation::bias_grad) return {layer.channels};
  if (!problem.is_linear()) {
    layer.kernel = settings.number("kernel", 1);
    layer.stride = settings.number("stride", problem.is_pooling() ? layer.kernel : 1);
    layer.padding = settings.number("padding", 0);
    if (problem.is_convolution()) layer.groups = settings.number("groups", 1);
  }
  const std::int64_t slack = 2 * layer.padding - layer.kernel;
  require(std::min({layer.kernel, layer.stride, layer.groups}) > 0 && std::min(layer.height, layer.width) + slack >= 0,
          "kernel, stride and groups must be positive, and the kernel must fit the padded plane");
  layer.output_height = (layer.height + slack) / layer.stride + 1;
  layer.output_width = (layer.width + slack) / layer.stride + 1;
  if (problem.is_pooling()) return {layer.images, layer.channels, layer.output_height, layer.output_width};

  layer.outputs = settings.number("outputs", layer.channels);
  require(layer.channels % layer.groups == 0 && layer.outputs % layer.groups == 0, "groups must divide the channels");
  Extents weight = {layer.outputs, layer.channels / layer.groups, layer.kernel, layer.kernel};
  Extents result = {layer.images, layer.outputs, layer.output_height, layer.output_width};
  weight.resize(problem.x.shape().size());
  result.resize(problem.x.shape().size());
  problem.weight = make_data(weight, "signed", 2);
  problem.dy = make_data(result, "signed", 3);
  if (problem.operation == Operation::conv) return result;
  return problem.operation == Operation::weight_grad ? weight : problem.x.shape();
}

void transpose_each(const float* from, float* to, std::int64_t count, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t matrix = 0; matrix < count; ++matrix, from += rows * columns) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = 0; row < rows; ++row) *to++ = from[row * columns + column];
    }
  }
}

}  // namespace

Extents parse_list(const std::string& text) {
  Extents numbers;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) {
    require(!item.empty() && item.size() < 10 && item.find_first_not_of("0123456789") == std::string::npos,
            "'" + text + "' must be whole numbers below 10^9, with commas between");
    numbers.push_back(std::stoll(item));
  }
  require(!numbers.empty(), "a number is missing");
  return numbers;
}

Array::Array(Extents shape) : shape_(std::move(shape)), size_(1) {
  for (const std::int64_t extent : shape_) {
    require(extent > 0 && extent <= kMostElements / size_, "a tensor must hold from 1 to 2^30 elements");
    size_ *= extent;
  }
  std::size_t bytes = (static_cast<std::size_t>(size_) * sizeof(float) + 63) / 64 * 64;
  void* memory = std::aligned_alloc(64, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  data_.reset(static_cast<float*>(memory), std::free);
  if (std::align(4096, 4096, memory, bytes) != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
}

Array to_channels_last(const Array& channels_first) {
  Extents shape = channels_first.shape();
  const std::int64_t images = shape[0], channels = shape[1];
  std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  const Array result(shape);
  transpose_each(channels_first.data(), result.data(), images, channels, result.size() / images / channels);
  return result;
}

void from_channels_last(const Array& channels_last, const Array& channels_first) {
  const std::int64_t images = channels_first.shape()[0], channels = channels_first.shape()[1];
  transpose_each(channels_last.data(), channels_first.data(), images, channels_first.size() / images / channels,
                 channels);
}

Problem::Problem(const std::string& line) {
  std::istringstream words(line);
  std::string shape;
  words >> operation_name >> shape;
  operation = operation_named(operation_name);
  if (operation == Operation::peak) return;
  Settings settings(words);
  x = make_data(parse_list(shape), settings.text("data", "signed"), 1);
  output = Array(operation == Operation::permute ? describe_permute(*this, settings)
                 : operation == Operation::sum   ? describe_sum(*this, settings)
                                                 : describe_layer(*this, settings));
  settings.require_all_taken();
}

std::int64_t Problem::steps() const {
  if (operation == Operation::peak) return kPeakProducts;
  const std::int64_t taps = layer.kernel * layer.kernel;
  if (is_convolution()) return dy.size() * (layer.channels / layer.groups) * taps;
  return is_pooling() ? output.size() * taps : x.size();
}

}  // namespace bench
