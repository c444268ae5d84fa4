// Functions of one input. Each lane takes the reference's steps.

#include "fast/elementwise/kernels/functions.hpp"
#include "fast/elementwise/kernels/map_rows.hpp"
#include "fast/elementwise/kernels/piecewise.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Far enough for a line to arrive from memory while the core computes.
constexpr std::int64_t kFloatsAhead = 1024;

// kFunction takes a vector, and perhaps the plan's parameters. The plan gives a lone input the step 1, or rows of one
// cell.
template <auto kFunction, int kTogether = 1>
[[gnu::noinline]] void map_task(const MapPlan& plan, std::int64_t task) {
  const float a = plan.function.parameters[0], b = plan.function.parameters[1];
  for_each_row<1>(plan, task, [&](const MapRow& row) SAMEBITS_INLINED {
    const float* const input = row.input(0).first;
    float* const output = row.output();
    map_vectors<kTogether>(row.count, output, [&](VectorSlot slot) SAMEBITS_INLINED {
      if constexpr (kTogether > 1) {
        prefetch(input, slot.first + kFloatsAhead);
        prefetch(output, slot.first + kFloatsAhead);
      }
      if constexpr (requires { kFunction(Floats{}); }) {
        return canonical(kFunction(slot.read(input)));
      } else {
        return canonical(kFunction(slot.read(input), a, b));
      }
    });
  });
}

// These chains are so long that four gain more than their spills cost, even with 16 registers (Zen 3).
constexpr int together_for(MapFunction::Name name) {
  using enum MapFunction::Name;
  return name == gelu || name == sigmoid || name == silu || name == tanh ? 4 : 1;
}

SAMEBITS_INLINE Floats sqrt_of(Floats x) { return square_root(x); }
SAMEBITS_INLINE Floats rsqrt_of(Floats x) { return div(1.0F, square_root(x)); }
SAMEBITS_INLINE Floats reciprocal_of(Floats x) { return div(1.0F, x); }

SAMEBITS_INLINE Floats elu_of(Floats x, float alpha, float /*unused*/) {
  return select(is_greater(x, 0.0F), x, mul(expm1_of(x), alpha));
}
SAMEBITS_INLINE Floats scaled_softplus_of(Floats x, float beta, float threshold) {
  const Floats scaled = mul(x, beta);
  return select(is_greater(scaled, threshold), x, div(softplus_of(scaled), beta));
}

}  // namespace

void exp_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) {
  map_task<exp_of, kLongChainsTogether>(plan, task);
}
void log_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) { map_task<log_of>(plan, task); }
void relu_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) { map_task<relu_of>(plan, task); }

void unary_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) {
#define SAMEBITS_CASE(name) \
  case MapFunction::name:   \
    return map_task<name##_of, together_for(MapFunction::name)>(plan, task);
  switch (plan.function.name) {
    SAMEBITS_FOR_EACH_FUNCTION(SAMEBITS_CASE)
    SAMEBITS_CASE(leaky_relu)
    SAMEBITS_CASE(elu)
    SAMEBITS_CASE(clamp)
    default:
      return map_task<scaled_softplus_of>(plan, task);
  }
#undef SAMEBITS_CASE
}

SAMEBITS_TARGET_END
