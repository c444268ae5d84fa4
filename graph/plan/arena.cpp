#include <algorithm>
#include <map>
#include <set>

#include "graph/plan/program.hpp"

namespace samebits::graph {
namespace {

constexpr std::int64_t kLineBytes = 64;

// Hands out the smallest gap that fits, so that a run keeps returning to memory that is in the cache.
class Gaps {
 public:
  std::int64_t end() const { return end_; }

  std::int64_t take(std::int64_t bytes) {
    if (const auto fitting = by_size_.lower_bound({bytes, 0}); fitting != by_size_.end()) {
      const auto [size, offset] = *fitting;
      remove(offset);
      if (size > bytes) insert(offset + bytes, size - bytes);
      return offset;
    }
    const std::int64_t offset = merged_with_gap_before(end_);
    end_ = offset + bytes;
    return offset;
  }

  void give_back(std::int64_t offset, std::int64_t bytes) {
    const std::int64_t end = offset + bytes + (sizes_.contains(offset + bytes) ? remove(offset + bytes) : 0);
    offset = merged_with_gap_before(offset);
    insert(offset, end - offset);
  }

 private:
  void insert(std::int64_t offset, std::int64_t size) {
    sizes_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }
  std::int64_t remove(std::int64_t offset) {
    const std::int64_t size = sizes_.extract(offset).mapped();
    by_size_.erase({size, offset});
    return size;
  }
  std::int64_t merged_with_gap_before(std::int64_t offset) {
    const auto after = sizes_.lower_bound(offset);
    if (after == sizes_.begin()) return offset;
    const auto [begin, size] = *std::prev(after);
    return begin + size == offset ? offset - remove(begin) : offset;
  }

  std::map<std::int64_t, std::int64_t> sizes_;  // By offset.
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t end_ = 0;
};

std::int64_t room_for(const Buffer& buffer) { return (buffer.bytes / kLineBytes + 1) * kLineBytes; }

// Adding to a residual where it lies spares a layer a third of its traffic with memory.
const Value* residual_of(const Step& step, const PackedLayer& layer) {
  // Such a product cannot be cut into K blocks, which a deep one needs.
  constexpr std::int64_t kMostDepth = 512;
  if (layer.weights.shape()[1] > kMostDepth) return nullptr;
  const Value* residual = nullptr;
  for (const StepLink& link : step.links) {
    if (!is_plain(link.function)) return nullptr;
    if (!link.operand) continue;
    const Value& operand = step.inputs[*link.operand];
    if (operand.rank() == 0 || operand.shape.back() == 1 || operand.strides.back() != 1) return nullptr;
    if (operand.shape == step.outputs[0].shape) residual = &operand;
  }
  return residual;
}

// An input of which a step reads each element just before it writes the one in that place, and only then.
const Value* overwritable(const Step& step) {
  const auto* const call = std::get_if<TableCall>(&step.work);
  const auto* const layer = std::get_if<PackedLayer>(&step.work);
  const bool is_elementwise = std::holds_alternative<BareChain>(step.work) || (call != nullptr && call->is_elementwise);
  const Value* const input = is_elementwise     ? step.inputs.data()
                             : layer != nullptr ? residual_of(step, *layer)
                                                : nullptr;
  const Value& output = step.outputs[0];
  const bool fits = input != nullptr && input->is_whole() && input->type == output.type && input->shape == output.shape;
  return fits && std::ranges::count(step.inputs, input->buffer, &Value::buffer) == 1 ? input : nullptr;
}

}  // namespace

void lay_out_arena(Program& program) {
  const auto readers = readers_of(program);
  std::vector<bool> is_held(readers.size());
  Gaps gaps;
  for (std::size_t number = 0; number < program.steps.size(); ++number) {
    Step& step = program.steps[number];
    const auto ends_here = [&](const Value& value) {
      if (!value || value.is_known() || !is_held[value.buffer->slot]) return false;
      return readers[value.buffer->slot].empty() || readers[value.buffer->slot].back() == number;
    };
    const Value* const replaced = overwritable(step);
    step.in_place = replaced != nullptr && ends_here(*replaced);
    if (step.in_place) is_held[replaced->buffer->slot] = false;
    for (const Value& output : step.outputs) {
      program.offsets[output.buffer->slot] =
          step.in_place ? program.offsets[replaced->buffer->slot] : gaps.take(room_for(*output.buffer));
      is_held[output.buffer->slot] = true;
    }
    for (const std::vector<Value>* values : {&step.inputs, &step.outputs}) {
      for (const Value& value : *values) {
        if (!ends_here(value)) continue;
        is_held[value.buffer->slot] = false;
        gaps.give_back(program.offsets[value.buffer->slot], room_for(*value.buffer));
      }
    }
  }
  program.arena_bytes = gaps.end();
}

}  // namespace samebits::graph
