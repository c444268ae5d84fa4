#include "graph/steps/builder.hpp"

#include <algorithm>

#include "samebits/arithmetic.hpp"
#include "samebits/matmul.hpp"
#include "samebits/pool.hpp"

namespace samebits::graph {
namespace {

DataType type_of(operations::ElementType type) {
  using enum operations::ElementType;
  return type == float32 ? DataType::float32 : type == int64 ? DataType::int64 : DataType::boolean;
}

}  // namespace

PackedWeights PackedStore::of(const Value& weight, std::int64_t groups, const Options& options) {
  const std::lock_guard lock(mutex_);
  const std::tuple key(weight.data<const float>(), weight.shape, weight.strides, groups);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second.weights;
  const std::int64_t bytes = weight.size() * weight.element_bytes();
  budget_.require("a packed copy of the weights", bytes);
  const PackedWeights weights(ConstView(weight.data<float>(), weight.shape, weight.strides), groups, options);
  entries_.emplace(key, Entry{weights, budget_.hold(bytes)});
  return weights;
}

Integers common_shape(std::span<const Value> values) {
  Shape shape;
  for (const Value& value : values) shape = broadcast_shape(shape, value.shape);
  return shape.to_vector();
}

Value Builder::allocate(DataType type, const Integers& shape) const {
  const std::int64_t element_bytes = operations::element_bytes(storage_of(type));
  budget_.require_tensor(shape, element_bytes);
  const std::int64_t bytes = element_count(shape) * element_bytes;
  return whole_of(std::make_shared<Buffer>(Buffer{bytes, budget_.allocate("a tensor", bytes)}), type, shape);
}

Value Builder::reserve(DataType type, const Integers& shape) {
  const std::int64_t element_bytes = operations::element_bytes(storage_of(type));
  budget_.require_tensor(shape, element_bytes);
  return whole_of(std::make_shared<Buffer>(Buffer{element_count(shape) * element_bytes, nullptr, slots++}), type,
                  shape);
}

Value Builder::real(float number) const {
  return generate<float>({}, [&](std::int64_t) { return number; });
}

Value Builder::number(DataType type, std::int64_t number) const {
  const Value value = allocate(type, {});
  operations::with_element(storage_of(type),
                           [&]<class Element>(Element) { *value.data<Element>() = static_cast<Element>(number); });
  return value;
}

Value Builder::counting(const Integers& shape) const { return generate<std::int64_t>(shape, std::identity()); }

TableCall Builder::table_call(std::string_view name, Settings settings) const {
  const auto rows = operations::table();
  TableCall work{&*std::ranges::lower_bound(rows, name, {}, &operations::Operation::name), {}};
  const auto& attributes = work.operation->attributes;
  for (const Setting& setting : settings) {
    const std::size_t place =
        std::ranges::find(attributes, setting.name, &operations::AttributeInfo::name) - attributes.begin();
    const auto words = attributes.at(place)->words;
    if (const auto* const word = std::get_if<std::string_view>(&setting.value)) {
      work.attributes.emplace_back(place,
                                   operations::Word{std::size_t(std::ranges::find(words, *word) - words.begin())});
    } else {
      work.attributes.emplace_back(place, std::get<operations::Value>(setting.value));
    }
  }
  if (const auto fuses = std::ranges::find(attributes, &operations::kFused); fuses != attributes.end()) {
    work.attributes.emplace_back(fuses - attributes.begin(), fused_ == Fused::yes);
  }
  return work;
}

std::vector<Value> Builder::add_call(std::size_t count, TableCall work, std::vector<Value> inputs) {
  const operations::Call call = call_of(work, inputs, {});
  std::vector<Value> outputs;
  for (std::size_t place = 0; place < count; ++place) {
    outputs.push_back(
        {.type = type_of(work.operation->outputs[place].info->type), .shape = call.output_shape(place).to_vector()});
  }
  return add({std::move(work), std::move(inputs), std::move(outputs)});
}

std::vector<Value> Builder::call_for(std::size_t count, std::string_view name, std::vector<Value> inputs,
                                     Settings settings) {
  return add_call(count, table_call(name, settings), std::move(inputs));
}

Value Builder::each(std::string_view name, std::vector<Value> inputs, Settings settings) {
  const Integers shape = common_shape(inputs);
  const auto full = std::ranges::find(inputs, shape, &Value::shape);
  const Integers order = full == inputs.end() ? first_numbers(std::ssize(shape)) : memory_order(*full);
  for (Value& input : inputs) {
    while (input.rank() < std::ssize(shape)) input = unsqueezed(input, 0);
    input = permuted(input, order);
  }
  TableCall work = table_call(name, settings);
  work.is_elementwise = true;
  return permuted(add_call(1, std::move(work), std::move(inputs))[0], inverse_of(order));
}

Value Builder::loop(DataType type, const Integers& shape, std::vector<Value> inputs, ExactLoop loop) {
  return add({std::move(loop), std::move(inputs), {{.type = type, .shape = shape}}})[0];
}

Value Builder::pool2d(std::string_view name, const Value& input, const PoolWindow& window, const Setting& other) {
  return call(name, {input},
              {{"kernel_size", window.kernel},
               {"stride", *window.stride},
               {"padding", window.padding},
               {"dilation", window.dilation},
               {"ceil_mode", window.ceil_mode},
               other});
}

Value Builder::max_pool2d(const Value& input, const PoolWindow& window) {
  // The kernel reads every tap of every window, where `max_pool2d` shares the work of windows that overlap.
  constexpr std::int64_t kFewTaps = 25;
  const Value cells = moved_axis(input, 1, 3);
  if (packed_ == nullptr || input.is_contiguous() || !cells.is_contiguous() ||
      window.kernel.height * window.kernel.width > kFewTaps) {
    return pool2d("max_pool2d", input, window, {"ignore_nan", false});
  }
  return add_channels_last({window, {cells}, {}}, pool2d_shape(input.shape, window));
}

Value Builder::add_channels_last(Step step, const Shape& shape) {
  step.outputs = {{.shape = {shape[0], shape[2], shape[3], shape[1]}}};
  return moved_axis(add(std::move(step))[0], 3, 1);
}

bool Builder::can_pack(const Value& input, const Value& weight) const {
  constexpr std::int64_t kMostPacked = std::int64_t{1} << 30;
  return packed_ != nullptr && !input.is_known() && weight.buffer->is_weight && weight.size() > 0 &&
         std::max(input.size(), weight.size()) <= kMostPacked;
}

Value Builder::matmul(const Value& left, const Value& right) {
  if (!can_pack(left, right) || right.rank() != 2) return call("matmul", {left, right});
  const Integers shape = matmul_shape(left.shape, right.shape).to_vector();
  const PackedLayer layer{packed_->of(permuted(right, {1, 0}), 1, options_), std::nullopt, fused_};
  return add({layer, {left, {}}, {{.shape = shape}}})[0];
}

Value Builder::conv2d(const Value& input, const Value& weight, const Value& bias, const ConvWindow& window) {
  if (!can_pack(input, weight) || !fast::suits_channels_last(input.shape, weight.shape, window)) {
    return call("conv2d", {input, weight, bias},
                {{"stride", window.stride},
                 {"padding", window.padding},
                 {"dilation", window.dilation},
                 {"groups", window.groups}});
  }
  const Shape shape = conv2d_shape(input.shape, weight.shape, window);
  const PackedLayer layer{packed_->of(weight, window.groups, options_), window, fused_};
  return add_channels_last({layer, {input, bias}, {}}, shape);
}

std::vector<Value> Builder::add(Step step) {
  for (const Value& input : step.inputs) budget_.require_tensor(input.shape, input.element_bytes());
  const bool is_empty = std::ranges::all_of(step.outputs, [](const Value& output) { return output.size() == 0; });
  const bool is_known = std::ranges::all_of(step.inputs, [](const Value& input) { return !input || input.is_known(); });
  for (Value& output : step.outputs) {
    output = is_known || is_empty ? allocate(output.type, output.shape) : reserve(output.type, output.shape);
  }
  if (is_empty) return step.outputs;
  if (is_known) {
    step.run({}, engine_, options_);
    return step.outputs;
  }
  step.nodes = {node};
  return steps.emplace_back(std::move(step)).outputs;
}

}  // namespace samebits::graph
