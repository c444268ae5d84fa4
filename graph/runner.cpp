#include "graph/runner.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "fast/simd/float_mode.hpp"
#include "graph/arrays.hpp"

namespace samebits::graph {
namespace {

using operations::Engine;

constexpr std::size_t kAbsent = CheckedNode::kAbsent;
constexpr std::size_t kKeptPrograms = 64;

std::int64_t limit_of(const ModelOptions& settings) {
  fast::require_range("max_bytes", settings.max_bytes, 0, INT64_MAX);
  return settings.max_bytes == 0 ? memory_bytes() : settings.max_bytes;
}

bool fits(const Value& planned, const Value& given) {
  if (!planned) return true;
  if (planned.shape != given.shape) return false;
  return !planned.is_known() || std::memcmp(planned.data<void>(), given.data<void>(), planned.buffer->bytes) == 0;
}

std::vector<Array> arrays_of(Builder& b, const std::vector<Value>& values) {
  std::vector<Array> arrays;
  for (const Value& value : values) arrays.push_back(array_of(b, value));
  return arrays;
}

}  // namespace

Runner::Runner(const Graph& graph, const ModelOptions& settings, const Options& options)
    : fused_(settings.fused),
      budget_(limit_of(settings)),
      graph_(check(graph, Builder(fused_, budget_, Engine::fast, options))),
      folded_(graph_),
      packed_(budget_) {
  for (const CheckedGraph::Port& input : graph_.inputs) {
    if (!graph_.weights[input.value]) inputs_.push_back(input.info);
  }
  for (const CheckedGraph::Port& output : graph_.outputs) outputs_.push_back(output.info);
  fold_constants(options);
  find_deciding_inputs();
}

Builder Runner::builder(Engine engine, const Options& options, PackedStore* packed) const {
  return {fused_, budget_.continued(), engine, options, packed};
}

void Runner::fold_constants(const Options& options) {
  const fast::FloatMode mode;
  Builder b(fused_, budget_, Engine::fast, options);
  for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
    if (std::ranges::all_of(graph_.nodes[node].inputs,
                            [&](std::size_t value) { return value == kAbsent || folded_[value]; })) {
      folded_.advance(b, node);
    } else {
      unfolded_.push_back(node);
    }
  }
  for (const Value& value : folded_.values()) {
    if (value) value.buffer->is_weight = true;
  }
}

// A plan needs every shape. So whatever a shape is computed from must be known while planning, back to the inputs.
void Runner::find_deciding_inputs() {
  std::vector<bool> decides(graph_.weights.size());
  const auto is_deciding = [&](std::size_t value) { return value != kAbsent && decides[value]; };
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    const bool is_needed = std::ranges::any_of(node->outputs, is_deciding);
    for (std::size_t place = 0; place < node->inputs.size(); ++place) {
      const Parameter& parameter = *Operator::at(node->row->inputs, place);
      if (node->inputs[place] == kAbsent) continue;
      if (parameter.decides_shape || (is_needed && !parameter.is_unread)) decides[node->inputs[place]] = true;
    }
  }
  for (const CheckedGraph::Port& input : graph_.inputs) decides_shape_.push_back(decides[input.value]);
}

void Runner::for_each_weight(const std::function<void(const Array&)>& see) const {
  for (const Value& weight : graph_.weights) {
    if (weight) see(array_of(weight, weight.data<void>()));
  }
  for (const CheckedNode& node : graph_.nodes) {
    if (node.tensor) see(array_of(node.tensor, node.tensor.data<void>()));
  }
}

Program Runner::plan(const std::vector<Value>& inputs, const Options& options) const {
  Builder b = builder(Engine::fast, options, &packed_);
  Walk walk = folded_;
  Program program;
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    const Value& given = inputs[place];
    Value& planned = program.inputs.emplace_back();
    if (!given) continue;
    planned = decides_shape_[place] ? b.allocate(given.type, given.shape) : b.reserve(given.type, given.shape);
    if (planned.is_known()) std::memcpy(planned.data<void>(), given.data<void>(), planned.buffer->bytes);
    walk[graph_.inputs[place].value] = planned;
  }
  for (const std::size_t node : unfolded_) walk.advance(b, node);
  for (const CheckedGraph::Port& output : graph_.outputs) program.outputs.push_back(contiguous(b, walk[output.value]));
  program.steps = std::move(b.steps);
  program.offsets.assign(b.slots, Program::kOutside);
  form_chains(program);
  lay_out_arena(program);
  std::int64_t bytes = program.arena_bytes;
  for (const Value& output : program.outputs) bytes += output.size() * output.element_bytes();
  b.budget().require("a run on these inputs", bytes);
  return program;
}

std::shared_ptr<const Program> Runner::program_for(const std::vector<Value>& inputs, const Options& options) const {
  std::unique_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(programs_, [&](const auto& kept) { return std::ranges::equal(kept->inputs, inputs, fits); });
  if (found != programs_.end()) {
    programs_.splice(programs_.begin(), programs_, found);
    return programs_.front();
  }
  lock.unlock();
  auto program = std::make_shared<const Program>(plan(inputs, options));
  lock.lock();
  programs_.push_front(program);
  if (programs_.size() > kKeptPrograms) programs_.pop_back();
  return program;
}

// Fresh pages cost more than a small model's whole run, so an arena serves the next run too.
Runner::Arena Runner::take_arena(std::int64_t bytes) const {
  Arena arena;
  if (const std::lock_guard lock(mutex_); !arenas_.empty()) {
    arena = std::move(arenas_.back());
    arenas_.pop_back();
  }
  if (arena.memory != nullptr && arena.bytes >= bytes) return arena;
  arena = {};
  return {budget_.continued().allocate("a run on these inputs", bytes), bytes};
}

std::vector<Array> Runner::run(const Feeds& feeds, const Options& options, std::vector<StepTime>* times) const {
  const fast::FloatMode mode;
  const std::vector<Value> inputs = bind_feeds(builder(Engine::fast, options), graph_, feeds);
  // What was folded and packed holds only for the defaults.
  if (feeds.size() > inputs_.size()) return run_plainly(feeds, Engine::fast, options);

  const std::shared_ptr<const Program> program = program_for(inputs, options);
  Arena arena = take_arena(program->arena_bytes);
  std::vector<void*> slots;
  slots.reserve(program->offsets.size());
  for (const std::int64_t offset : program->offsets) {
    slots.push_back(offset == Program::kOutside ? nullptr : static_cast<char*>(arena.memory.get()) + offset);
  }
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    const Value& planned = program->inputs[place];
    if (planned && !planned.is_known()) slots[planned.buffer->slot] = inputs[place].data<void>();
  }
  for (const Step& step : program->steps) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point started = times != nullptr ? Clock::now() : Clock::time_point();
    try {
      poll(options);
      step.run(slots, Engine::fast, options);
    } catch (const Error& error) {
      if (graph_.nodes.empty()) throw;
      blame(graph_.nodes[step.nodes[0]], error);
    }
    if (times == nullptr) continue;
    StepTime& time = times->emplace_back(StepTime{{}, std::chrono::duration<double>(Clock::now() - started).count()});
    for (const std::size_t node : step.nodes) time.nodes.push_back(&graph_.nodes[node]);
  }
  std::vector<Array> outputs;
  for (const Value& output : program->outputs) outputs.push_back(array_of(output, address_of(output, slots)));
  const std::lock_guard lock(mutex_);
  arenas_.push_back(std::move(arena));
  return outputs;
}

std::vector<Array> Runner::run_plainly(const Feeds& feeds, Engine engine, const Options& options,
                                       const NodeWatcher& watcher) const {
  const fast::FloatMode mode;
  Builder b = builder(engine, options), reference = builder(Engine::reference, options);
  Walk walk(graph_);
  const std::vector<Value> inputs = bind_feeds(b, graph_, feeds);
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    if (inputs[place]) walk[graph_.inputs[place].value] = inputs[place];
  }
  for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
    const std::vector<Value> expected =
        watcher.compares ? build_node(reference, walk.site(node)) : std::vector<Value>();
    const std::vector<Value> outputs = walk.advance(b, node);
    if (watcher.see) watcher.see(graph_.nodes[node], arrays_of(b, outputs), arrays_of(reference, expected));
  }
  std::vector<Value> outputs;
  for (const CheckedGraph::Port& output : graph_.outputs) outputs.push_back(walk[output.value]);
  return arrays_of(b, outputs);
}

}  // namespace samebits::graph
