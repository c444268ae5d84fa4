#include "bench/harness/table_call.hpp"

#include <stdexcept>
#include <utility>

#include "operations/text.hpp"

namespace bench {

namespace operations = samebits::operations;

TableCall::TableCall(const operations::Operation& row, Arguments given) : arguments(std::move(given)), call(row) {
  for (std::size_t index = 0; index < row.inputs.size(); ++index) {
    const operations::InputInfo& input = *row.inputs[index];
    const auto found = arguments.inputs.find(input.name);
    if (found == arguments.inputs.end()) continue;
    call.inputs[index].assign(input.type, found->second.data(), samebits::Shape(found->second.shape()));
  }
  for (std::size_t index = 0; index < row.attributes.size(); ++index) {
    const auto found = arguments.attributes.find(row.attributes[index]->name);
    if (found == arguments.attributes.end()) continue;
    try {
      call.attributes[index] = parse_value(*row.attributes[index], found->second);
    } catch (const operations::BadText& rule) {
      throw std::invalid_argument(found->first + " is '" + found->second + "'; " + rule.what());
    }
  }
  for (std::size_t index = 0; index < row.outputs.size(); ++index) {
    if (!call.produces(index)) continue;
    const operations::ElementType type = row.outputs[index].info->type;
    const samebits::Shape shape = call.output_shape(index);
    outputs.emplace_back(shape.to_vector(), element_bytes(type));
    call.outputs[index].assign(type, outputs.back().data(), shape);
  }
  call.restore_updated();
}

}  // namespace bench
