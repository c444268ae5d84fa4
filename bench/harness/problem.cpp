#include "bench/harness/problem.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "bench/harness/table_call.hpp"

namespace bench {
namespace {

namespace operations = samebits::operations;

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

// The rows that the peers have, in the order of Operation.
constexpr std::string_view kPeerNames[] = {"permute",   "sum",  "max-pool",    "avg-pool",
                                           "bias-grad", "conv", "weight-grad", "input-grad"};

std::string list_text(const Extents& numbers) { return to_string(samebits::Dims(numbers)); }

Arguments describe_permute(Problem& problem, Settings& settings) {
  const Extents& shape = problem.x.shape();
  Extents all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (const std::string axes = settings.text("axes", ""); !axes.empty()) problem.axes = parse_list(axes);
  require(std::is_permutation(all.begin(), all.end(), problem.axes.begin(), problem.axes.end()),
          "axes must name each axis once");
  return {{{"input", problem.x}}, {{"dims", list_text(problem.axes)}}};
}

Arguments describe_sum(Problem& problem, Settings& settings) {
  const Extents& shape = problem.x.shape();
  const std::string order = settings.text("order", "strict"), axes = settings.text("axes", "all");
  require(order == "strict" || order == "grouped", "order is '" + order + "'; it must be strict or grouped");
  problem.grouped = order == "grouped";
  Extents run(axes == "all" ? shape.size() : parse_list(axes).size());
  std::iota(run.begin(), run.end(), axes == "all" ? 0 : parse_list(axes)[0]);
  require((axes == "all" || run == parse_list(axes)) && run.back() < std::ssize(shape),
          "axes must be neighbouring axes of the shape, ascending");
  problem.axes = run;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    (axis < run.front()  ? problem.sum.outer
     : axis > run.back() ? problem.sum.inner
                         : problem.sum.length) *= shape[axis];
  }
  return {{{"input", problem.x}}, {{"dim", list_text(run)}, {"order", order}}};
}

// A layer and its gradients share one description, which starts from the layer's input.
Arguments describe_layer(Problem& problem, Settings& settings) {
  Extents shape = problem.x.shape();
  require(shape.size() == 4 || problem.is_linear(), "the shape must be N,C,H,W, or N,C for a linear layer");
  shape.resize(4, 1);
  Layer& layer = problem.layer = {shape[0], shape[1], shape[2], shape[3], shape[1]};
  if (problem.operation == Operation::bias_grad) return {{{"grad_output", problem.x}}, {}};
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
  Arguments arguments{{{"input", problem.x}},
                      {{"kernel_size", std::to_string(layer.kernel)},
                       {"stride", std::to_string(layer.stride)},
                       {"padding", std::to_string(layer.padding)},
                       {"groups", std::to_string(layer.groups)}}};
  if (problem.is_pooling()) return arguments;

  layer.outputs = settings.number("outputs", layer.channels);
  require(layer.channels % layer.groups == 0 && layer.outputs % layer.groups == 0, "groups must divide the channels");
  Extents weight = {layer.outputs, layer.channels / layer.groups, layer.kernel, layer.kernel};
  Extents result = {layer.images, layer.outputs, layer.output_height, layer.output_width};
  weight.resize(problem.x.shape().size());
  result.resize(problem.x.shape().size());
  problem.weight = make_data(weight, "signed", 2);
  problem.dy = make_data(result, "signed", 3);
  arguments.inputs.insert({{"weight", problem.weight}, {"grad_output", problem.dy}});
  arguments.attributes.insert({{"input_size", list_text(problem.x.shape())}, {"weight_size", list_text(weight)}});
  return arguments;
}

// A key is an attribute, or an input with its shape. A required input has the line's shape unless it is given.
Arguments describe_any(const operations::Operation& row, const Extents& shape, const std::string& data,
                       Settings& settings) {
  Arguments arguments;
  for (const operations::InputInfo* input : row.inputs) {
    const std::string name(input->name), given = settings.text(name, "");
    if (input->optional && given.empty()) continue;
    const Extents extents = given.empty() ? shape : parse_list(given);
    Array& array = arguments.inputs[name];
    if (input->type == operations::ElementType::float32) {
      array = make_data(extents, data, arguments.inputs.size());
    } else {
      array = Array(extents, element_bytes(input->type));
      std::ranges::fill(array.values(), 0.0F);
    }
  }
  for (const operations::AttributeInfo* attribute : row.attributes) {
    const std::string name(attribute->name);
    const bool takes_shape = row.inputs.empty() && attribute == row.attributes.front();
    const std::string text = settings.text(name, !takes_shape        ? ""
                                                 : shape.size() == 1 ? std::to_string(shape[0])
                                                                     : list_text(shape));
    if (!text.empty()) arguments.attributes[name] = text;
  }
  return arguments;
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

Problem::Problem(const std::string& line) {
  std::istringstream words(line);
  std::string shape;
  words >> operation_name >> shape;
  if (operation_name == "peak") {
    operation = Operation::peak;
    return;
  }
  const operations::Operation* row = operations::find_operation(operation_name);
  require(row != nullptr, "'" + operation_name + "' is not an operation");
  const auto* const peer_name = std::ranges::find(kPeerNames, operation_name);
  operation = peer_name == std::end(kPeerNames) ? Operation::other : static_cast<Operation>(peer_name - kPeerNames);

  Settings settings(words);
  const std::string data = settings.text("data", "signed");
  if (has_peers()) x = make_data(parse_list(shape), data, 1);
  Arguments arguments = operation == Operation::other     ? describe_any(*row, parse_list(shape), data, settings)
                        : operation == Operation::permute ? describe_permute(*this, settings)
                        : operation == Operation::sum     ? describe_sum(*this, settings)
                                                          : describe_layer(*this, settings);
  settings.require_all_taken();
  if (is_linear()) row = operations::find_operation("linear" + std::string(row->name.substr(sizeof "conv2d" - 1)));
  table = std::make_shared<TableCall>(*row, std::move(arguments));
  output = table->outputs.front();
}

std::int64_t Problem::steps() const { return table ? table->call.cost().steps : kPeakProducts; }

std::int64_t Problem::bytes() const { return table ? table->call.cost().bytes : 0; }

}  // namespace bench
