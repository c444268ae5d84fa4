// Operators say what they compute by calling a Builder. A step whose inputs are all known runs at once, and any other
// is recorded. So one description of an operator serves the plain run, where everything is known, the folding of
// constants and shapes, and the plan.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "graph/steps/step.hpp"
#include "graph/support/memory.hpp"

namespace samebits::graph {

// A model's weights in the kernels' layout, each packed once for all plans.
class PackedStore {
 public:
  explicit PackedStore(Budget budget) : budget_(std::move(budget)) {}
  PackedWeights of(const Value& weight, std::int64_t groups, const Options& options);

 private:
  struct Entry {
    PackedWeights weights;
    std::shared_ptr<void> charge;
  };

  Budget budget_;
  std::mutex mutex_;
  std::map<std::tuple<const float*, Integers, Integers, std::int64_t>, Entry> entries_;
};

// An attribute of an operation of the table. A choice is given by its word.
struct Setting {
  std::string_view name;
  std::variant<operations::Value, std::string_view> value;
};
using Settings = std::initializer_list<Setting>;

class Builder {
 public:
  Builder(Fused fused, Budget budget, operations::Engine engine, const Options& options, PackedStore* packed = nullptr)
      : fused_(fused), budget_(std::move(budget)), engine_(engine), options_(options), packed_(packed) {}

  const Budget& budget() const { return budget_; }
  const Options& options() const { return options_; }

  // A known value whose elements are still to be written.
  Value allocate(DataType type, const Integers& shape) const;
  // A value that each run will give.
  Value reserve(DataType type, const Integers& shape);
  Value real(float number) const;
  // A value of no axes, of any type.
  Value number(DataType type, std::int64_t number) const;
  // Element `i` in row-major order is `element(i)`.
  template <class Element, class Function>
  Value generate(const Integers& shape, const Function& element) const {
    constexpr bool kIsReal = std::is_same_v<Element, float>, kIsTruth = std::is_same_v<Element, bool>;
    const Value value = allocate(kIsReal ? DataType::float32 : kIsTruth ? DataType::boolean : DataType::int64, shape);
    Element* const cells = value.data<Element>();
    for (std::int64_t place = 0, size = value.size(); place < size; ++place) cells[place] = element(place);
    return value;
  }
  // 0, 1, 2, ... in row-major order.
  Value counting(const Integers& shape) const;

  // The first `count` outputs of an operation of the table. One that can fuse gets the model's order.
  std::vector<Value> call_for(std::size_t count, std::string_view name, std::vector<Value> inputs, Settings = {});
  Value call(std::string_view name, std::vector<Value> inputs, Settings settings = {}) {
    return call_for(1, name, std::move(inputs), settings)[0];
  }
  // The same for an elementwise operation. Its result keeps the order in memory of its first full-sized input.
  Value each(std::string_view name, std::vector<Value> inputs, Settings settings = {});
  Value loop(DataType type, const Integers& shape, std::vector<Value> inputs, ExactLoop loop);
  Value pool2d(std::string_view name, const Value& input, const PoolWindow& window, const Setting& other);
  // In a plan, these use packed weights and keep the channels last, where they can.
  Value max_pool2d(const Value& input, const PoolWindow& window);
  Value matmul(const Value& left, const Value& right);
  Value conv2d(const Value& input, const Value& weight, const Value& bias, const ConvWindow& window);

  std::size_t node = 0;  // The one that is being built.
  std::vector<Step> steps;
  std::size_t slots = 0;

 private:
  TableCall table_call(std::string_view name, Settings settings) const;
  std::vector<Value> add_call(std::size_t count, TableCall work, std::vector<Value> inputs);
  bool can_pack(const Value& input, const Value& weight) const;
  // The outputs have only their types and shapes so far.
  std::vector<Value> add(Step step);
  // A step whose one output is `[N, C, H, W]`, and is stored as `[N, H, W, C]`.
  Value add_channels_last(Step step, const Shape& shape);

  Fused fused_;
  Budget budget_;
  operations::Engine engine_;
  Options options_;
  PackedStore* packed_;
};

// The shape to which all broadcast.
Integers common_shape(std::span<const Value> values);

}  // namespace samebits::graph
