#include "operations/case_line.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "operations/text.hpp"

namespace samebits::operations {
namespace {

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
  std::string text(std::string_view key, const std::string& otherwise = "") {
    const auto node = values_.extract(std::string(key));
    return node ? node.mapped() : otherwise;
  }
  std::int64_t number(const std::string& key, std::int64_t otherwise) {
    const Dims numbers = parse_extents(text(key, std::to_string(otherwise)));
    require(numbers.size() == 1, key + " must be one number, which holds for both axes");
    return numbers[0];
  }
  void require_all_taken() const {
    if (!values_.empty()) require(false, "'" + values_.begin()->first + "' is not a key of this operation");
  }

 private:
  std::map<std::string, std::string> values_;
};

// The short form of a pooling, of a convolution or of a gradient of one. It starts from the layer's input.
void read_layer(CaseLine& line, Settings& settings, bool pools) {
  const bool is_linear = !pools && line.shape.size() == 2;
  require(line.shape.size() == 4 || is_linear, "the shape must be N,C,H,W, or N,C for a linear layer");
  const auto number = [&](const char* key, std::int64_t usual) {
    return is_linear ? usual : settings.number(key, usual);
  };
  const std::int64_t kernel = number("kernel", 1), stride = number("stride", pools ? kernel : 1);
  const std::int64_t padding = number("padding", 0), groups = pools ? 1 : number("groups", 1);
  const std::int64_t slack = 2 * padding - kernel;
  require(std::min({kernel, stride, groups}) > 0 && (is_linear || std::min(line.shape[2], line.shape[3]) + slack >= 0),
          "kernel, stride and groups must be positive, and the kernel must fit the padded plane");
  line.inputs = {{"input", line.shape}};
  line.attributes = {{"kernel_size", std::to_string(kernel)},
                     {"stride", std::to_string(stride)},
                     {"padding", std::to_string(padding)},
                     {"groups", std::to_string(groups)}};
  line.attributes.emplace("input_size", to_string(line.shape));
  const std::int64_t channels = line.shape[1], outputs = pools ? channels : settings.number("outputs", channels);
  require(channels % groups == 0 && outputs % groups == 0, "groups must divide the channels");
  Shape weight{outputs, channels / groups}, result{line.shape[0], outputs};
  for (std::size_t axis = 2; axis < line.shape.size(); ++axis) {
    weight.push_back(kernel);
    result.push_back((line.shape[axis] + slack) / stride + 1);
  }
  if (!pools || line.name.ends_with("-grad")) line.inputs.emplace("grad_output", result);
  if (line.name == "max-pool-grad") line.inputs.emplace("indices", result);
  if (pools) return;
  line.inputs.emplace("weight", weight);
  line.attributes.insert({{"weight_size", to_string(weight)}, {"fused", settings.text("fused", "false")}});
  if (is_linear)
    line.operation = find_operation("linear" + std::string(line.operation->name.substr(sizeof "conv2d" - 1)));
}

// A key is an attribute, or an input with its shape. A required input has the line's shape unless it is given.
void read_arguments(CaseLine& line, Settings& settings) {
  const Operation& row = *line.operation;
  for (const InputInfo* input : row.inputs) {
    const std::string given = settings.text(input->name);
    if (!given.empty() || !input->optional)
      line.inputs.emplace(input->name, given.empty() ? line.shape : parse_extents(given));
  }
  for (const AttributeInfo* attribute : row.attributes) {
    std::string text =
        settings.text(attribute->name, attribute->type == AttributeType::list ? settings.text(attribute->flag) : "");
    if (text.empty() && row.inputs.empty() && attribute == row.attributes.front()) {
      text = line.shape.size() == 1 ? std::to_string(line.shape[0]) : to_string(line.shape);
    }
    if (!text.empty() && text != attribute->if_absent) line.attributes.emplace(attribute->name, text);
  }
}

}  // namespace

Dims parse_extents(const std::string& text) {
  Dims numbers;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) {
    require(!item.empty() && item.size() < 10 && item.find_first_not_of("0123456789") == std::string::npos,
            "'" + text + "' must be whole numbers below 10^9, with commas between");
    numbers.push_back(std::stoll(item));
  }
  require(!numbers.empty(), "a number is missing");
  return numbers;
}

CaseLine::CaseLine(const std::string& line) {
  std::istringstream words(line);
  std::string extents;
  words >> name >> extents;
  const bool pools = name == "max-pool" || name == "avg-pool" || name == "max-pool-grad" || name == "avg-pool-grad";
  operation = find_operation(pools ? std::string(name).insert(sizeof "max-pool" - 1, "2d") : name);
  require(operation != nullptr, "'" + name + "' is not an operation");
  shape = parse_extents(extents);
  Settings settings(words);
  data = settings.text("data", "signed");
  if (pools || name == "conv" || name == "weight-grad" || name == "input-grad") {
    read_layer(*this, settings, pools);
  } else {
    read_arguments(*this, settings);
  }
  std::istringstream names(settings.text("transposed"));
  for (std::string input; std::getline(names, input, ',');) {
    require(inputs.contains(input) && inputs.at(input).size() >= 2, "transposed must name inputs of two axes or more");
    transposed.insert(input);
  }
  settings.require_all_taken();
}

Call CaseLine::call(const std::function<const void*(const InputInfo&, const Shape&)>& data_of) const {
  Call made(*operation);
  for (std::size_t index = 0; index < operation->inputs.size(); ++index) {
    const InputInfo& input = *operation->inputs[index];
    const auto found = inputs.find(input.name);
    if (found == inputs.end()) continue;
    const Shape& extents = found->second;
    Strides strides = ConstView(nullptr, extents).strides();
    if (transposed.contains(input.name)) {
      strides[strides.size() - 2] = 1;
      strides[strides.size() - 1] = extents.end()[-2];
    }
    made.inputs[index].assign(input.type, data_of(input, extents), extents, strides);
  }
  for (std::size_t index = 0; index < operation->attributes.size(); ++index) {
    const auto found = attributes.find(operation->attributes[index]->name);
    if (found == attributes.end()) continue;
    try {
      made.attributes[index] = parse_value(*operation->attributes[index], found->second);
    } catch (const BadText& rule) {
      throw std::invalid_argument(found->first + " is '" + found->second + "'; " + rule.what());
    }
  }
  return made;
}

}  // namespace samebits::operations
