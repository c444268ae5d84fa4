#include "fast/elementwise/plan.hpp"

#include <optional>

#include "fast/permute/contiguous.hpp"
#include "fast/runtime/call.hpp"

namespace samebits::fast {
namespace {

constexpr Tunable kTaskElements{"map.task_elements", 4096, 1};
// Shorter rows leave too many lanes idle, and copying them together costs less.
constexpr Tunable kShortestRow{"map.shortest_row", 16, 1};

// On one Ice Lake core, in the cache.
std::int64_t picoseconds_per_element(MapFunction::Name function) {
  using enum MapFunction::Name;
  constexpr MapFunction::Name kInBinary64[] = {cos,   elu,  erf, erfc, erfinv,   exp2, expm1,    log10,
                                               log1p, log2, pow, sin,  softplus, tan,  tanh_gelu};
  constexpr MapFunction::Name kOnExponentials[] = {gelu, sigmoid, silu, tanh};
  return std::ranges::count(kInBinary64, function) > 0       ? 2000
         : std::ranges::count(kOnExponentials, function) > 0 ? 1000
                                                             : 500;
}

// The inputs' strides along each axis of the output.
struct Layouts {
  Layouts(std::initializer_list<MapOperand> inputs, const Shape& output) : shape(output), count(inputs.size()) {
    for (std::size_t input = 0; input < count; ++input) {
      const MapOperand& operand = inputs.begin()[input];
      set(input, operand.shape, operand.strides);
    }
  }

  void set(std::size_t input, const Shape& own, const Strides& own_strides) {
    std::int64_t row_major = 1;
    for (std::size_t back = 1; back <= shape.size(); ++back) {
      const std::int64_t extent = back <= own.size() ? own[own.size() - back] : 1;
      strides[input][shape.size() - back] = extent == 1           ? 0
                                            : own_strides.empty() ? row_major
                                                                  : own_strides[own.size() - back];
      row_major *= extent;
    }
  }

  // Takes axes off `end` for as long as they make one loop for every input. Returns its extent, and sets the strides.
  std::int64_t take_loop(std::size_t& end, std::int64_t* loop_strides) const {
    std::int64_t extent = 1;
    std::fill_n(loop_strides, count, 0);
    for (; end > 0; extent *= shape[--end]) {
      if (shape[end - 1] == 1) continue;
      for (std::size_t input = 0; input < count; ++input) {
        if (extent == 1) loop_strides[input] = strides[input][end - 1];
        if (strides[input][end - 1] != loop_strides[input] * extent) return extent;
      }
    }
    return extent;
  }

  void lay_out(MapPlan& plan) const {
    std::size_t end = shape.size();
    std::int64_t steps[MapPlan::kMostInputs], row_strides[MapPlan::kMostInputs];
    plan.row_elements = take_loop(end, steps);
    plan.plane_rows = take_loop(end, row_strides);
    for (std::size_t input = 0; input < count; ++input) {
      MapPlan::Input& laid = plan.inputs[input];
      laid.step = steps[input];
      laid.row_stride = row_strides[input];
      std::construct_at(&laid.planes);
      for (std::size_t axis = 0; axis < end; ++axis) laid.planes.append({shape[axis], strides[input][axis]});
    }
  }

  const Shape& shape;
  std::size_t count;
  std::int64_t strides[MapPlan::kMostInputs][kMaxRank];
};

void run_map(const Call& call, const Kernel<MapPlan>& kernel, MapPlan& plan, std::initializer_list<MapOperand> inputs,
             const Shape& shape) {
  Layouts layouts(inputs, shape);
  layouts.lay_out(plan);
  std::optional<Contiguous<float>> copies[MapPlan::kMostInputs];
  for (std::size_t input = 0; input < inputs.size(); ++input) plan.inputs[input].data = inputs.begin()[input].data;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const MapOperand& operand = inputs.begin()[input];
    const bool is_short = plan.row_elements < std::min(plan.elements, call.size(kShortestRow));
    const std::int64_t step = plan.inputs[input].step;
    const bool has_gaps = step != 1 && (step != 0 || inputs.size() == 1);
    if (!(is_short || has_gaps) || operand.element_bytes != sizeof(float) || element_count(operand.shape) == 1)
      continue;
    const auto* const floats = static_cast<const float*>(operand.data);
    ConstView view =
        operand.strides.empty() ? ConstView(floats, operand.shape) : ConstView(floats, operand.shape, operand.strides);
    if (is_short) view = view.broadcast_to(shape);
    plan.inputs[input].data = copies[input].emplace(call, view).data();
    layouts.set(input, view.shape(), {});
    layouts.lay_out(plan);
  }
  plan.task_elements = call.size(kTaskElements);
  call.run(kernel, plan,
           {index::ceil_div(plan.elements, plan.task_elements),
            call.workers_for(plan.elements * picoseconds_per_element(plan.function.name) / 1000)});
}

}  // namespace

std::string describe(const MapPlan& plan) {
  return fields("elements", plan.elements, "rows", plan.elements / plan.row_elements, "task_elements",
                plan.task_elements);
}

template <class Element>
void map(const Kernel<MapPlan>& kernel, const MapFunction& function, std::initializer_list<MapOperand> inputs,
         const Shape& shape, const BasicView<Element>& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    for (const MapOperand& input : inputs) {
      const bool is_overwritten = options.in_place && input.data == output.data() && input.strides.empty() &&
                                  input.shape == shape && input.element_bytes == sizeof(Element);
      checked_output("output", output, shape, {is_overwritten ? Region() : input.region});
    }
    MapPlan plan;
    plan.function = function;
    plan.output = output.data();
    plan.elements = count_elements("output", shape);
    if (plan.elements > 0) run_map(call, kernel, plan, inputs, shape);
  });
}

template decltype(map<float>) map<float>;
template decltype(map<bool>) map<bool>;
template decltype(map<std::int64_t>) map<std::int64_t>;

}  // namespace samebits::fast
