#include "operations/call.hpp"

#include <algorithm>
#include <stdexcept>

#include "operations/plain.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "samebits/error.hpp"

namespace samebits::operations {

bool Call::produces(std::size_t output) const {
  const OutputInfo& info = *operation_->outputs[output].info;
  if (info.updates != nullptr) return has(*info.updates);
  return !info.optional || requested[output];
}

std::vector<AnyTensor> Call::allocate_outputs() {
  std::vector<AnyTensor> tensors;
  tensors.reserve(operation_->outputs.size());
  for (std::size_t output = 0; output < operation_->outputs.size(); ++output) {
    if (!produces(output)) continue;
    tensors.push_back(AnyTensor::blank(operation_->outputs[output].info->type, output_shape(output)));
    outputs[output] = tensors.back().writable();
  }
  restore_updated();
  return tensors;
}

void Call::restore_updated() const {
  for (std::size_t output = 0; output < operation_->outputs.size(); ++output) {
    const InputInfo* input = operation_->outputs[output].info->updates;
    if (input != nullptr && has(*input)) copy_elements(inputs[slot(*input)], outputs[output]);
  }
}

void Call::run_plain(Engine engine) const {
  const auto function = engine == Engine::spec ? operation_->spec.run : operation_->reference;
  if (function == nullptr) {
    throw Error(ErrorCode::invalid_argument,
                "the engine is 'spec', but the specification does not define " + std::string(operation_->name));
  }
  function(Plain(*this));
}

bool Call::spec_covers() const {
  const Mirror& spec = operation_->spec;
  return spec.run != nullptr && (spec.covers == nullptr || spec.covers(*this));
}

std::int64_t Call::working_bytes(Engine engine) const {
  if (engine == Engine::fast) return 0;
  const auto tree_elements = engine == Engine::spec ? operation_->spec.tree_elements : nullptr;
  // The other engines work on copies, and a loop may keep one more.
  return 2 * cost().bytes +
         (tree_elements == nullptr ? 0 : tree_elements(*this) * reference::mirrored::kBytesPerElement);
}

Cost Call::cost() const {
  Cost cost{0, 0};
  const auto count = [&](ElementType type, const Shape& shape) {
    cost.steps = std::max(cost.steps, element_count(shape));
    cost.bytes += element_count(shape) * element_bytes(type);
  };
  for (const AnyConstView& input : inputs) {
    if (input) count(input.type(), input.shape());
  }
  for (std::size_t output = 0; output < operation_->outputs.size(); ++output) {
    if (produces(output)) count(operation_->outputs[output].info->type, output_shape(output));
  }
  if (operation_->steps != nullptr) cost.steps = operation_->steps(*this);
  return cost;
}

std::string Call::title() const {
  const std::string_view* text = std::get_if<std::string_view>(&operation_->title);
  if (text == nullptr) return std::get<1>(operation_->title)(*this);
  return std::string(text->empty() ? operation_->name : *text);
}

void Call::refuse_missing(std::string_view name) const {
  throw Error(ErrorCode::invalid_argument,
              std::string(name) + " is missing or of the wrong type; " + std::string(operation_->name) + " needs it");
}

void Call::refuse_unlisted(std::string_view name) const {
  throw std::logic_error("the row of " + std::string(operation_->name) + " reads " + std::string(name) +
                         ", which it does not list");
}

}  // namespace samebits::operations
