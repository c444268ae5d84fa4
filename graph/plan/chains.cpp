#include <algorithm>
#include <cmath>

#include "graph/plan/program.hpp"

namespace samebits::graph {
namespace {

using fast::LinkFunction;

// The link that does a step's work, if its first input is the running value.
std::optional<StepLink> link_of(const Step& step) {
  const auto* const call = std::get_if<TableCall>(&step.work);
  if (call == nullptr || !call->is_elementwise) return std::nullopt;
  const std::string_view name = call->operation->name;
  const auto setting = [&](std::size_t place) { return call->attributes[place].second; };
  using enum LinkFunction;
  if (name == "relu") return StepLink{clamp, {}, {0, HUGE_VALF}};
  if (name == "clamp") return StepLink{clamp, {}, {std::get<float>(setting(0)), std::get<float>(setting(1))}};
  if (name == "leaky_relu") return StepLink{leaky_relu, {}, {std::get<float>(setting(0))}};
  if (name == "gelu" && std::get<operations::Word>(setting(0)).index != 0) return std::nullopt;
  constexpr std::pair<std::string_view, LinkFunction> kPlain[] = {
      {"add", add},         {"sub", sub},   {"mul", mul}, {"div", div},  {"hardswish", hardswish},
      {"sigmoid", sigmoid}, {"tanh", tanh}, {"erf", erf}, {"gelu", gelu}};
  const auto* const found = std::ranges::find(kPlain, name, [](const auto& entry) { return entry.first; });
  return found == std::end(kPlain) ? std::nullopt : std::optional(StepLink{found->second});
}

// With extent 1 along each axis that only repeats, which is quicker to pass.
Value without_repeats(Value value) {
  for (std::int64_t axis = 0; axis < value.rank(); ++axis) {
    if (value.strides[axis] == 0) value.shape[axis] = 1;
  }
  return value;
}

// A chain as it grows.
struct Growing {
  Step step;
  std::vector<std::size_t> members;
  std::shared_ptr<Buffer> kept = nullptr;
  std::size_t kept_readers = 0;  // Those still to come. Only when there are none may the chain end.

  // Appends a step whose input `place` is the running value. False if it cannot be a link.
  bool append(const Step& next, std::size_t number, std::size_t place) {
    std::optional<StepLink> link = link_of(next);
    if (!link || step.links.size() >= fast::kMostLinks) return false;
    const Value &running = next.inputs[place], &result = next.outputs[0];
    if (has_operand(link->function)) {
      const Value& other = next.inputs[1 - place];
      const bool is_alike = other.is_whole() && other.shape == result.shape;
      if (place == 1 && link->function == LinkFunction::sub) link->function = LinkFunction::sub_from;
      if (place == 1 && link->function == LinkFunction::div) link->function = LinkFunction::div_into;
      if (other.buffer == running.buffer) {
        if (!is_alike || !running.is_whole() || link->function != LinkFunction::mul) return false;
        link->function = LinkFunction::square;
      } else if (other.buffer == kept) {
        if (!is_alike) return false;
        --kept_readers;
      } else {
        const std::optional<Value> operand = reshaped_view(broadcast(other, result.shape), step.outputs[0].shape);
        if (!operand) return false;
        link->operand = step.inputs.size();
        step.inputs.push_back(without_repeats(*operand));
      }
    }
    step.links.push_back(*link);
    step.outputs[0].buffer = result.buffer;
    if (step.nodes.back() != next.nodes[0]) step.nodes.push_back(next.nodes[0]);
    members.push_back(number);
    return true;
  }

  // The same for the first reader of the result so far. The result is kept if it has other readers.
  bool extend(const Step& next, const std::vector<std::size_t>& readers) {
    const std::shared_ptr<Buffer> running = step.outputs[0].buffer;
    const std::size_t place = next.inputs[0].buffer == running ? 0 : 1;
    if (!link_of(next) || !next.inputs[place].is_whole() || next.inputs[place].shape != next.outputs[0].shape)
      return false;
    if (readers.size() > 1) {
      if (kept_readers > 0) return false;
      step.links.push_back({LinkFunction::keep});
      kept = running;
      kept_readers = readers.size() - 1;
    }
    return append(next, readers[0], place);
  }
};

std::optional<Growing> begin_chain(const Step& head, std::size_t number) {
  if (std::holds_alternative<PackedLayer>(head.work)) return Growing{head, {number}};
  if (!link_of(head)) return std::nullopt;
  const auto full = std::ranges::find(head.inputs, head.outputs[0].shape, &Value::shape);
  if (full == head.inputs.end()) return std::nullopt;
  Growing chain{{BareChain{}, {*full}, head.outputs, {}, head.nodes}, {}};
  return chain.append(head, number, full - head.inputs.begin()) ? std::optional(chain) : std::nullopt;
}

}  // namespace

std::vector<std::vector<std::size_t>> readers_of(const Program& program) {
  std::vector<std::vector<std::size_t>> readers(program.offsets.size());
  for (std::size_t number = 0; number <= program.steps.size(); ++number) {
    for (const Value& input : number < program.steps.size() ? program.steps[number].inputs : program.outputs) {
      if (!input || input.is_known()) continue;
      std::vector<std::size_t>& own = readers[input.buffer->slot];
      if (own.empty() || own.back() != number) own.push_back(number);
    }
  }
  return readers;
}

// A chain takes the place of its last member, where all its operands are ready.
void form_chains(Program& program) {
  std::vector<Step>& steps = program.steps;
  const auto readers = readers_of(program);
  std::vector<bool> is_taken(steps.size() + 1);
  is_taken.back() = true;
  for (std::size_t head = 0; head < steps.size(); ++head) {
    std::optional<Growing> chain = is_taken[head] ? std::nullopt : begin_chain(steps[head], head), longest;
    while (chain) {
      const std::vector<std::size_t>& next = readers[chain->step.outputs[0].buffer->slot];
      if (next.empty() || is_taken[next[0]] || !chain->extend(steps[next[0]], next)) break;
      if (chain->kept_readers == 0) longest = chain;
    }
    if (!longest) continue;
    for (const std::size_t member : longest->members) {
      is_taken[member] = true;
      steps[member].outputs.clear();
    }
    steps[longest->members.back()] = std::move(longest->step);
  }
  std::erase_if(steps, [](const Step& step) { return step.outputs.empty(); });
}

}  // namespace samebits::graph
