#include "graph/files/onnx.hpp"

#include <onnx/onnx_pb.h>

#include "fast/runtime/validate.hpp"
#include "graph/npy/input_file.hpp"
#include "graph/support/text.hpp"

namespace samebits::graph {
namespace {

using onnx::AttributeProto;

template <class List>
auto vector_of(const List& list) {
  return std::vector<typename List::value_type>(list.begin(), list.end());
}

// It takes the bytes, which are most of a file.
StoredTensor read(onnx::TensorProto& proto) {
  StoredTensor tensor{proto.name(), proto.data_type(), vector_of(proto.dims())};
  if (proto.has_raw_data()) tensor.raw.reset(proto.release_raw_data());
  tensor.floats = vector_of(proto.float_data());
  tensor.integers = vector_of(proto.int64_data());
  if (tensor.type != kInt64) tensor.integers.assign(proto.int32_data().begin(), proto.int32_data().end());
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    tensor.external.emplace();
    for (const auto& entry : proto.external_data()) (*tensor.external)[entry.key()] = entry.value();
  }
  return tensor;
}

Attribute read(AttributeProto& proto) {
  switch (proto.type()) {
    case AttributeProto::INT:
      return proto.i();
    case AttributeProto::FLOAT:
      return proto.f();
    case AttributeProto::STRING:
      return proto.s();
    case AttributeProto::INTS:
      return vector_of(proto.ints());
    case AttributeProto::FLOATS:
      return vector_of(proto.floats());
    case AttributeProto::TENSOR:
      return std::make_shared<const StoredTensor>(read(*proto.mutable_t()));
    default:
      return {};
  }
}

Declaration read(const onnx::ValueInfoProto& proto) {
  if (!proto.type().has_tensor_type()) {
    return {proto.name(), proto.type().value_case() == onnx::TypeProto::VALUE_NOT_SET ? 0 : kNoTensor};
  }
  const auto& type = proto.type().tensor_type();
  Declaration declared{proto.name(), type.elem_type()};
  if (type.has_shape()) declared.axes.emplace();
  for (const auto& axis : type.shape().dim()) {
    const bool is_fixed = axis.has_dim_value() && axis.dim_value() >= 0;
    declared.axes->push_back({is_fixed ? std::optional(axis.dim_value()) : std::nullopt, axis.dim_param()});
  }
  return declared;
}

void write(const StoredTensor& tensor, onnx::TensorProto& proto) {
  proto.set_name(tensor.name);
  proto.set_data_type(tensor.type);
  proto.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
  if (tensor.raw) return proto.set_raw_data(*tensor.raw);
  proto.mutable_float_data()->Add(tensor.floats.begin(), tensor.floats.end());
  for (const std::int64_t number : tensor.integers) {
    tensor.type == kInt64 ? proto.add_int64_data(number) : proto.add_int32_data(static_cast<std::int32_t>(number));
  }
}

void write(const Attribute& value, AttributeProto& proto) {
  constexpr AttributeProto::AttributeType kKinds[] = {
      AttributeProto::UNDEFINED, AttributeProto::INT,    AttributeProto::FLOAT, AttributeProto::STRING,
      AttributeProto::INTS,      AttributeProto::FLOATS, AttributeProto::TENSOR};
  proto.set_type(kKinds[value.index()]);
  if (const auto* number = std::get_if<std::int64_t>(&value)) proto.set_i(*number);
  if (const auto* number = std::get_if<float>(&value)) proto.set_f(*number);
  if (const auto* word = std::get_if<std::string>(&value)) proto.set_s(*word);
  if (const auto* list = std::get_if<Integers>(&value)) proto.mutable_ints()->Add(list->begin(), list->end());
  if (const auto* list = std::get_if<std::vector<float>>(&value))
    proto.mutable_floats()->Add(list->begin(), list->end());
  if (const auto* tensor = std::get_if<std::shared_ptr<const StoredTensor>>(&value))
    write(**tensor, *proto.mutable_t());
}

void write(const Declaration& declared, onnx::ValueInfoProto& proto) {
  proto.set_name(declared.name);
  auto& type = *proto.mutable_type()->mutable_tensor_type();
  type.set_elem_type(declared.type);
  if (!declared.axes) return;
  auto& shape = *type.mutable_shape();
  for (const AxisInfo& axis : *declared.axes) {
    axis.extent ? shape.add_dim()->set_dim_value(*axis.extent) : shape.add_dim()->set_dim_param(axis.name);
  }
}

}  // namespace

std::string read_whole_file(const std::filesystem::path& path) {
  constexpr std::int64_t kPieceBytes = 1 << 20;
  InputFile file(path);
  const auto require_size = [&](std::int64_t bytes) {
    if (bytes <= kMaxModelBytes) return;
    fast::refuse(ErrorCode::limit_exceeded, file.name(), " is too large; the limit is 2 GiB");
  };
  require_size(file.bytes_left().value_or(0));
  std::string bytes = file.read(file.bytes_left().value_or(0));
  for (std::string piece; !(piece = file.read(kPieceBytes)).empty(); bytes += piece) {
    require_size(std::ssize(bytes) + std::ssize(piece));
  }
  return bytes;
}

Graph parse_onnx(std::string_view bytes, const std::optional<std::filesystem::path>& file) {
  onnx::ModelProto model;
  if (std::ssize(bytes) > kMaxModelBytes || !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !model.has_graph()) {
    fast::refuse(ErrorCode::bad_file, file ? named(file->string()) : "the data",
                 " is not an ONNX model, or is truncated or damaged");
  }
  Graph graph;
  graph.file = file;
  for (const auto& opset : model.opset_import()) {
    if (opset.domain().empty() || opset.domain() == "ai.onnx") graph.opset = opset.version();
  }
  onnx::GraphProto& proto = *model.mutable_graph();
  for (const auto& input : proto.input()) graph.inputs.push_back(read(input));
  for (const auto& output : proto.output()) graph.outputs.push_back(read(output));
  for (auto& weight : *proto.mutable_initializer()) graph.weights.push_back(read(weight));
  for (const auto& weight : proto.sparse_initializer()) graph.weights.push_back({weight.values().name(), kSparse});
  for (auto& each : *proto.mutable_node()) {
    Node& node = graph.nodes.emplace_back(
        Node{each.op_type(), vector_of(each.input()), vector_of(each.output()), {}, each.name(), each.domain()});
    for (auto& attribute : *each.mutable_attribute()) node.attributes.emplace_back(attribute.name(), read(attribute));
  }
  return graph;
}

std::string to_onnx(const Graph& graph) {
  constexpr int kIrVersion = 8;
  onnx::ModelProto model;
  model.set_ir_version(kIrVersion);
  model.add_opset_import()->set_version(*graph.opset);
  onnx::GraphProto& proto = *model.mutable_graph();
  proto.set_name("model");
  for (const Declaration& input : graph.inputs) write(input, *proto.add_input());
  for (const Declaration& output : graph.outputs) write(output, *proto.add_output());
  for (const StoredTensor& weight : graph.weights) write(weight, *proto.add_initializer());
  for (const Node& node : graph.nodes) {
    onnx::NodeProto& each = *proto.add_node();
    each.set_op_type(node.op_type);
    each.set_name(node.name);
    for (const std::string& input : node.inputs) each.add_input(input);
    for (const std::string& output : node.outputs) each.add_output(output);
    for (const auto& [name, value] : node.attributes) {
      AttributeProto& attribute = *each.add_attribute();
      attribute.set_name(name);
      write(value, attribute);
    }
  }
  return model.SerializeAsString();
}

}  // namespace samebits::graph
