#include "bench/harness/table_call.hpp"

#include <algorithm>

namespace bench {

namespace operations = samebits::operations;

TableCall::TableCall(const operations::CaseLine& line) : call(*line.operation) {
  for (const auto& [name, shape] : line.inputs)
    inputs[name] = make_data(shape.to_vector(), line.data, inputs.size() + 1);
  call = line.call([&](const operations::InputInfo& input, const samebits::Shape& shape) {
    Array& array = inputs.find(input.name)->second;
    if (input.type != operations::ElementType::float32) {
      array = Array(shape.to_vector(), element_bytes(input.type));
      std::ranges::fill(array.values(), 0.0F);
    }
    return array.data();
  });
  for (std::size_t index = 0; index < line.operation->outputs.size(); ++index) {
    if (!call.produces(index)) continue;
    const operations::ElementType type = line.operation->outputs[index].info->type;
    const samebits::Shape shape = call.output_shape(index);
    outputs.emplace_back(shape.to_vector(), element_bytes(type));
    call.outputs[index].assign(type, outputs.back().data(), shape);
  }
  call.restore_updated();
}

}  // namespace bench
