#include "properties/support/drawn_call.hpp"

#include <list>
#include <random>

#include "operations/case_line.hpp"
#include "operations/cases.hpp"
#include "properties/support/strided.hpp"

namespace samebits::properties {
namespace {

using namespace operations;

// The inputs of a call.
class Inputs {
 public:
  AnyConstView draw_for(const InputInfo& input, const Shape& shape, std::int64_t index_end) {
    if (input.type != ElementType::float32) return draw_others(input.type, shape, index_end);
    if (input.name == "attn_bias") return draw_bias(shape);
    return draw_one_in(3) ? strided_.emplace_back(shape.to_vector()).view()
                          : plain_.emplace_back(shape.to_vector()).view();
  }

 private:
  AnyConstView draw_bias(const Shape& shape) {
    std::vector<float> values = draw_values(element_count(shape));
    std::mt19937_64 random(draw_seed());
    for (float& value : values) value = random() % 3 == 0 ? -HUGE_VALF : value;
    return plain_.emplace_back(shape.to_vector(), values).view();
  }

  // Masks come in runs, as padding does. A third of the time the last axis repeats one value or is reversed.
  AnyConstView draw_others(ElementType type, const Shape& shape, std::int64_t index_end) {
    const std::int64_t count = element_count(shape), run = draw_from({1, 2, 30});
    GuardedBytes& memory = others_.emplace_back(count * element_bytes(type), draw_placement(), element_bytes(type));
    std::mt19937_64 random(draw_seed());
    bool truth = draw_bool();
    for (std::int64_t cell = 0; cell < count; ++cell) {
      if (type == ElementType::int64)
        static_cast<std::int64_t*>(memory.data())[cell] = static_cast<std::int64_t>(random() % index_end);
      if (type == ElementType::boolean)
        static_cast<bool*>(memory.data())[cell] = truth = random() % run == 0 ? random() % 3 != 0 : truth;
    }
    memory.make_read_only();
    Strides strides = ConstView(nullptr, shape).strides();
    const std::int64_t step = count == 0 || shape.empty() ? 1 : draw_from({1, 1, 1, 1, 0, -1});
    if (step != 1) strides[shape.size() - 1] = step;
    return {type, static_cast<char*>(memory.data()) + (step < 0 ? (shape.end()[-1] - 1) * element_bytes(type) : 0),
            shape, strides};
  }

  std::list<StridedOperand> strided_;
  std::list<Operand> plain_;
  std::list<GuardedBytes> others_;
};

// The reference runs even where the shape rule, which is the fast path's, refuses the call.
void require_reference_rejects(Call call, const std::string& reason) {
  for (std::size_t output = 0; output < call.operation().outputs.size(); ++output) {
    if (call.produces(output))
      call.outputs[output].assign(call.operation().outputs[output].info->type, nullptr, Shape{0});
  }
  try {
    call.run(Engine::reference);
  } catch (const reference::Rejected&) {
    return;
  } catch (const Error&) {
    // It has a result, whose shape is not that of those outputs.
  }
  fail("the reference accepts what the fast path rejects: " + reason);
}

}  // namespace

Outcome require_equivalent(const std::string& line, std::int64_t index_end) {
  note(line);
  Inputs inputs;
  Case subject{CaseLine(line).call([](const InputInfo&, const Shape&) { return nullptr; })};
  Call& call = subject.call;
  const Operation& row = call.operation();
  for (std::size_t input = 0; input < row.inputs.size(); ++input) {
    if (call.inputs[input])
      call.inputs[input] = inputs.draw_for(*row.inputs[input], Shape(call.inputs[input].shape()), index_end);
  }
  for (std::size_t output = 0; output < row.outputs.size(); ++output) call.requested[output] = draw_bool();
  try {
    subject.run(Engine::fast);
  } catch (const Error& error) {
    require_reference_rejects(call, error.what());
    return {.rejected = true, .trace = {}};
  }

  const std::vector<AnyTensor> expected = subject.run(Engine::reference);
  std::list<GuardedBytes> outputs;
  for (std::size_t output = 0; output < row.outputs.size(); ++output) {
    if (!call.produces(output)) continue;
    const AnyConstView like = expected[outputs.size()].view();
    const GuardedBytes& memory =
        outputs.emplace_back(like.bytes().size(), draw_placement(), element_bytes(like.type()));
    call.outputs[output].assign(like.type(), memory.data(), like.shape());
  }
  return {.trace = for_every_variant([&](const Options& options) {
            for (GuardedBytes& output : outputs) output.poison();
            call.run(Engine::fast, options);
            auto wanted = expected.begin();
            for (const AnyView& output : call.outputs) {
              if (!output) continue;
              const AnyConstView right = (wanted++)->view();
              if (const View* floats = output.get_if<float>())
                require_same_bits(floats->values(), right.get_if<float>()->values());
              REQUIRE(output.bytes() == right.bytes());
            }
            for (const GuardedBytes& output : outputs) output.require_slack_untouched();
          })};
}

}  // namespace samebits::properties
