// The kernels that fill and update a parameter: uniform random numbers, and a step of gradient descent. Each lane takes
// the reference's steps on one element, and involves no other, so neither lanes nor tasks change a bit.

#include "fast/blocks/vector_loop.hpp"
#include "fast/train/plan.hpp"

SAMEBITS_TARGET_BEGIN

// Each kernel works on a copy of its plan, which its stores cannot alias, so the numbers stay in registers.

void uniform_elements(const UniformPlan& shared, std::int64_t task, float* /*scratch*/) {
  const UniformPlan plan = shared;
  for_each_vector(index::tile_of(plan.elements, plan.task_elements, task), [&](VectorSlot slot) SAMEBITS_INLINED {
    Words low = Words(lane_numbers()) + static_cast<std::uint32_t>(slot.first);
    Words high = Words{} + static_cast<std::uint32_t>(slot.first >> 32);
    threefry(plan.key, low, high);
    const Floats fraction = mul(to_float(Ints(low >> 8)), 0x1p-24F);
    slot.write_unchanged(plan.output, add(plan.low, mul(fraction, plan.width)));  // Both are finite, so never NaN.
  });
}

void sgd_elements(const SgdPlan& shared, std::int64_t task, float* /*scratch*/) {
  const SgdPlan plan = shared;
  const SgdSpec& spec = plan.spec;
  for_each_vector(index::tile_of(plan.elements, plan.task_elements, task), [&](VectorSlot slot) SAMEBITS_INLINED {
    const Floats parameter = slot.read(plan.parameter);
    Floats direction = slot.read(plan.gradient);
    if (plan.decays) direction = add(direction, mul(spec.weight_decay, parameter));
    if (plan.velocity != nullptr) {
      const Floats velocity = add(mul(spec.momentum, slot.read(plan.velocity)), direction);
      slot.write(plan.velocity, velocity);
      if (spec.nesterov) {
        direction = add(direction, mul(spec.momentum, velocity));
      } else {
        direction = velocity;
      }
    }
    slot.write(plan.parameter, sub(parameter, mul(spec.learning_rate, direction)));
  });
}

SAMEBITS_TARGET_END
