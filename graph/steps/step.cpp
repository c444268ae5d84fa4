#include "graph/steps/step.hpp"

#include "fast/simd/float_mode.hpp"

namespace samebits::graph {
namespace {

using Slots = std::span<void* const>;

ConstView floats_of(const Value& value, Slots slots) {
  const auto* const first = static_cast<const float*>(address_of(value, slots));
  return value.is_contiguous() ? ConstView(first, value.shape) : ConstView(first, value.shape, value.strides);
}

void run_on_table(const Step& step, const TableCall& work, Slots slots, operations::Engine engine,
                  const Options& options) {
  operations::Call call = call_of(work, step.inputs, slots);
  for (std::size_t place = 0; place < step.outputs.size(); ++place) {
    const Value& output = step.outputs[place];
    call.requested[place] = true;
    call.outputs[place].assign(storage_of(output.type), address_of(output, slots), Shape(output.shape));
  }
  call.run(engine, options);
}

void run_outside_table(const Step& step, Slots slots, const Options& options) {
  std::vector<fast::Link> chain;
  chain.reserve(step.links.size());
  for (const auto& [function, operand, parameters] : step.links) {
    chain.push_back({function,
                     operand ? std::optional(floats_of(step.inputs[*operand], slots)) : std::nullopt,
                     {parameters[0], parameters[1]}});
  }
  const ConstView input = floats_of(step.inputs[0], slots);
  const View output(static_cast<float*>(address_of(step.outputs[0], slots)), step.outputs[0].shape);
  if (const auto* const window = std::get_if<PoolWindow>(&step.work))
    return fast::max_pool2d_channels_last(input, *window, output, options);
  const PackedLayer* const layer = std::get_if<PackedLayer>(&step.work);
  if (layer == nullptr) return fast::run_chain(input, chain, output, options);
  const OptionalBias bias = step.inputs[1] ? OptionalBias(floats_of(step.inputs[1], slots)) : std::nullopt;
  if (!layer->window) return fast::linear_and_chain(input, layer->weights, bias, layer->fused, chain, output, options);
  fast::conv2d_channels_last(input, layer->weights, bias, *layer->window, layer->fused, chain, output, options);
}

}  // namespace

void* address_of(const Value& value, Slots slots) {
  if (value.is_known()) return value.data<void>();
  return slots.empty() ? nullptr : value.address(slots[value.buffer->slot]);
}

void poll(const Options& options) {
  if (options.stopper == nullptr) return;
  const bool stops = options.stopper->should_stop();
  fast::FloatMode::reset();  // The caller's code has run, and may have changed the mode.
  if (stops) refuse(ErrorCode::stopped, "the run was stopped by its stopper");
}

operations::Call call_of(const TableCall& work, std::span<const Value> inputs, Slots slots) {
  operations::Call call(*work.operation);
  for (const auto& [place, value] : work.attributes) call.attributes[place] = value;
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    const Value& input = inputs[place];
    if (!input) continue;
    const void* const first = address_of(input, slots);
    if (input.is_contiguous()) {
      call.inputs[place].assign(storage_of(input.type), first, Shape(input.shape));
    } else {
      call.inputs[place].assign(storage_of(input.type), first, Shape(input.shape), Strides(input.strides));
    }
  }
  return call;
}

void Step::run(Slots slots, operations::Engine engine, const Options& given) const {
  Options options = given;
  options.in_place = in_place;
  if (const auto* const call = std::get_if<TableCall>(&work)) return run_on_table(*this, *call, slots, engine, options);
  const auto* const loop = std::get_if<ExactLoop>(&work);
  if (loop == nullptr) return run_outside_table(*this, slots, options);
  std::vector<Cells> cells;
  cells.reserve(inputs.size());
  for (const Value& input : inputs) cells.push_back({input, address_of(input, slots)});
  (*loop)(cells, {outputs[0], address_of(outputs[0], slots)});
}

}  // namespace samebits::graph
