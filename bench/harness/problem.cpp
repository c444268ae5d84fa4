#include "bench/harness/problem.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "bench/harness/table_call.hpp"
#include "samebits/pool.hpp"

namespace bench {
namespace {

using samebits::operations::CaseLine;

constexpr std::int64_t kPeakProducts = 100'000'000;

// The rows that the peers have, in the order of Operation.
constexpr std::string_view kPeerNames[] = {"permute",   "sum",           "max-pool",     "avg-pool",
                                           "bias-grad", "conv",          "weight-grad",  "input-grad",
                                           "matmul",    "max-pool-grad", "avg-pool-grad"};

void require(bool holds, const std::string& rule) {
  if (!holds) throw std::invalid_argument(rule);
}

Extents counting(std::int64_t first, std::size_t count) {
  Extents numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

void describe_permute(Problem& problem, const CaseLine& line) {
  if (line.attributes.contains("dims")) problem.axes = parse_list(line.attributes.at("dims"));
  require(std::ranges::is_permutation(problem.axes, counting(0, line.shape.size())), "axes must name each axis once");
}

void describe_sum(Problem& problem, const CaseLine& line) {
  const Extents& axes = problem.axes =
      line.attributes.contains("dim") ? parse_list(line.attributes.at("dim")) : counting(0, line.shape.size());
  require(axes == counting(axes[0], axes.size()) && axes.back() < std::ssize(line.shape),
          "axes must be neighbouring axes of the shape, ascending");
  require(!line.attributes.contains("group") && !line.attributes.contains("keepdim"),
          "the peers take only axes and order");
  problem.grouped = line.attributes.contains("order") && line.attributes.at("order") == "grouped";
  for (std::int64_t axis = 0; axis < std::ssize(line.shape); ++axis) {
    (axis < axes.front()  ? problem.sum.outer
     : axis > axes.back() ? problem.sum.inner
                          : problem.sum.length) *= line.shape[axis];
  }
}

void describe_layer(Problem& problem, const CaseLine& line) {
  Extents shape = line.shape.to_vector();
  require(shape.size() == 4 || problem.operation != Operation::bias_grad, "the shape must be N,C,H,W");
  shape.resize(4, 1);
  Layer& layer = problem.layer = {shape[0], shape[1], shape[2], shape[3], shape[1]};
  if (problem.operation == Operation::bias_grad) return;
  const auto number = [&](const char* name) { return std::stoll(line.attributes.at(name)); };
  layer.kernel = number("kernel_size");
  layer.stride = number("stride");
  layer.padding = number("padding");
  layer.groups = number("groups");
  layer.output_height = (layer.height + 2 * layer.padding - layer.kernel) / layer.stride + 1;
  layer.output_width = (layer.width + 2 * layer.padding - layer.kernel) / layer.stride + 1;
  if (problem.is_convolution()) layer.outputs = line.inputs.at("weight")[0];
}

void describe_product(Problem& problem, const CaseLine& line) {
  const Extents left = line.shape.to_vector(), right = line.inputs.at("other").to_vector();
  require(left.size() >= 2 && left.size() == right.size() && std::equal(left.begin(), left.end() - 2, right.begin()),
          "the peers take only matrices with the same leading axes");
  problem.product = {std::reduce(left.begin(), left.end() - 2, std::int64_t{1}, std::multiplies()),
                     left.end()[-2],
                     left.back(),
                     right.back(),
                     line.transposed.contains("input"),
                     line.transposed.contains("other")};
}

// The gradient goes to the maxima of `x`.
void find_indices(const Problem& problem) {
  const Layer& layer = problem.layer;
  const samebits::Shape shape = problem.dy.shape();
  auto* const indices = reinterpret_cast<std::int64_t*>(problem.table->inputs.at("indices").data());
  samebits::max_pool2d_with_indices(
      samebits::ConstView(problem.x.data(), problem.x.shape()), {{layer.kernel, layer.stride, layer.padding}},
      samebits::View(problem.dy.copy().data(), shape), samebits::IndexView(indices, shape));
}

}  // namespace

Extents parse_list(const std::string& text) { return samebits::operations::parse_extents(text).to_vector(); }

Problem::Problem(const std::string& text) {
  if (text == "peak" || text.starts_with("peak ")) {
    operation_name = "peak";
    operation = Operation::peak;
    return;
  }
  const CaseLine line(text);
  operation_name = line.name;
  const auto* const peer_name = std::ranges::find(kPeerNames, operation_name);
  operation = peer_name == std::end(kPeerNames) ? Operation::other : static_cast<Operation>(peer_name - kPeerNames);
  if (operation == Operation::permute) {
    describe_permute(*this, line);
  } else if (operation == Operation::sum) {
    describe_sum(*this, line);
  } else if (operation == Operation::matmul) {
    describe_product(*this, line);
  } else if (has_peers()) {
    describe_layer(*this, line);
  }
  require(line.transposed.empty() || !has_peers() || operation == Operation::matmul,
          "only matmul's peers take transposed");
  fused = line.attributes.contains("fused") && line.attributes.at("fused") == "true";
  table = std::make_shared<TableCall>(line);
  output = table->outputs.front();
  if (has_peers()) x = table->inputs.at(operation == Operation::bias_grad ? "grad_output" : "input");
  if (is_convolution() || operation == Operation::matmul)
    weight = table->inputs.at(is_convolution() ? "weight" : "other");
  if (is_convolution() || is_pooling_gradient()) dy = table->inputs.at("grad_output");
  if (operation == Operation::max_pool_grad) find_indices(*this);
}

std::int64_t Problem::steps() const { return table ? table->call.cost().steps : kPeakProducts; }

std::int64_t Problem::bytes() const { return table ? table->call.cost().bytes : 0; }

}  // namespace bench
