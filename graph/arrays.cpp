#include "graph/arrays.hpp"

#include <algorithm>

#include "graph/support/text.hpp"

namespace samebits {

std::string_view to_string(DataType type) noexcept {
  constexpr std::string_view kNames[] = {"float32", "int32", "int64", "bool"};
  return kNames[static_cast<int>(type)];
}

void detail::refuse_element_type(DataType held) {
  fast::refuse(ErrorCode::invalid_argument, "the array holds ", to_string(held), "; ask for that type");
}

}  // namespace samebits

namespace samebits::graph {
namespace {

std::string declared_shape(const std::vector<AxisInfo>& axes) {
  std::vector<std::string> extents;
  for (const AxisInfo& axis : axes) {
    extents.push_back(axis.extent ? std::to_string(*axis.extent) : axis.name.empty() ? "any" : named(axis.name));
  }
  return "[" + joined(extents, ", ") + "]";
}

void check_feed(const TensorInfo& info, const ArrayView& feed) {
  if (feed.type() != info.type) {
    refuse(ErrorCode::invalid_argument, "the input ", named(info.name), " is ", to_string(feed.type()),
           "; the model needs ", to_string(info.type));
  }
  const auto fits = [](const AxisInfo& axis, std::int64_t extent) { return axis.extent.value_or(extent) == extent; };
  if (info.axes && !std::ranges::equal(*info.axes, feed.shape(), fits)) {
    refuse(ErrorCode::shape_mismatch, "the input ", named(info.name), " has shape ", feed.shape(), "; the model needs ",
           declared_shape(*info.axes));
  }
}

template <class Element>
Value value_of(const Builder& b, DataType type, const BasicView<const Element>& view) {
  fast::count_elements("an input", view.shape());
  b.budget().require_tensor(view.shape(), sizeof(Element));
  if (view.size() > 0 && view.data() == nullptr)
    refuse(ErrorCode::invalid_argument, "an input is a null pointer; it needs memory");
  if (!view.is_contiguous()) {
    const auto copy = std::make_shared<BasicTensor<Element>>(view);
    Value value = value_of<Element>(b, type, *copy);
    if (type != DataType::int32) value.buffer->memory = {copy, copy->data()};
    return value;
  }
  const Integers shape = view.shape().to_vector();
  if (type == DataType::int32 || view.size() == 0) {
    const Value value = b.allocate(type, shape);
    if constexpr (std::is_same_v<Element, std::int32_t>) std::ranges::copy(view.values(), value.data<std::int64_t>());
    return value;
  }
  const std::shared_ptr<void> borrowed(std::shared_ptr<void>(), const_cast<Element*>(view.data()));
  return whole_of(std::make_shared<Buffer>(Buffer{std::int64_t(view.values().size_bytes()), borrowed}), type, shape);
}

template <class Element, class Stored = Element>
Array copied(const Value& value, const void* first) {
  auto tensor = BasicTensor<Element>::uninitialized(value.shape);
  std::copy_n(static_cast<const Stored*>(first), tensor.size(), tensor.data());
  return tensor;
}

}  // namespace

std::vector<Value> bind_feeds(const Builder& b, const CheckedGraph& graph, const Feeds& feeds) {
  std::vector<Value> values;
  std::size_t used = 0;
  const CheckedGraph::Port* missing = nullptr;
  for (const CheckedGraph::Port& input : graph.inputs) {
    Value& value = values.emplace_back();
    const auto feed = feeds.find(input.info.name);
    if (feed == feeds.end()) {
      if (!graph.weights[input.value] && missing == nullptr) missing = &input;
      continue;
    }
    ++used;
    check_feed(input.info, feed->second);
    value = feed->second.visit([&](const auto& view) { return value_of(b, input.info.type, view); });
  }
  if (used == feeds.size() && missing == nullptr) return values;

  constexpr std::size_t kMostListed = 20;
  std::vector<std::string> names;
  Feeds strangers = feeds;
  for (const CheckedGraph::Port& input : graph.inputs) {
    strangers.erase(input.info.name);
    if (graph.weights[input.value] || names.size() > kMostListed) continue;
    names.push_back(names.size() < kMostListed ? named(input.info.name) : "...");
  }
  refuse(ErrorCode::invalid_argument,
         strangers.empty() ? "the input " + named(missing->info.name) + " is missing"
                           : named(strangers.begin()->first) + " is not an input",
         "; the model takes ", names.empty() ? "none" : joined(names, ", "));
}

Array array_of(const Value& value, const void* first) {
  if (value.type == DataType::float32) return copied<float>(value, first);
  if (value.type == DataType::int32) return copied<std::int32_t, std::int64_t>(value, first);
  return value.type == DataType::int64 ? copied<std::int64_t>(value, first) : copied<bool>(value, first);
}

Array array_of(Builder& b, const Value& value) {
  const Value dense = contiguous(b, value);
  return array_of(dense, dense.data<void>());
}

std::string_view bytes_of(const ArrayView& array) {
  return array.visit([](const auto& view) {
    return std::string_view(reinterpret_cast<const char*>(view.data()), view.values().size_bytes());
  });
}

}  // namespace samebits::graph
