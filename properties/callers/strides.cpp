// Callers whose inputs are views with strides.

#include "properties/callers/samples.hpp"

namespace samebits::properties {
namespace {

using namespace operations;

// Each layout shows a contiguous input's own elements in another order, so labels and indices stay valid.
enum class Layout { transposed, reversed, first_axis_broadcast, last_axis_broadcast };

AnyConstView laid_out(const AnyConstView& input, Layout layout) {
  return input.visit([&]<class Element>(const BasicView<Element>& view) -> AnyConstView {
    const Shape& shape = view.shape();
    if (shape.empty() || view.size() == 0) return view;
    Strides strides = view.strides();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (layout == Layout::transposed) strides[axis] = axis == 0 ? 1 : strides[axis - 1] * shape[axis - 1];
      if (layout == Layout::reversed) strides[axis] = -strides[axis];
    }
    if (layout == Layout::first_axis_broadcast) strides[0] = 0;
    if (layout == Layout::last_axis_broadcast) strides[shape.size() - 1] = 0;
    return BasicView<Element>(view.data() + (layout == Layout::reversed ? view.size() - 1 : 0), shape, strides);
  });
}

// Gives the inputs from `first` up to `end` that layout, and compares the results with those for contiguous copies.
void require_bits_of_copies(const Case& source, std::size_t first, std::size_t end, Layout layout, bool every_engine) {
  Case strided = source, contiguous = source;
  contiguous.as_recorded = nullptr;
  std::vector<AnyTensor> copies;
  for (std::size_t slot = first; slot < end; ++slot) {
    if (!source.call.inputs[slot]) continue;
    strided.call.inputs[slot] = laid_out(source.call.inputs[slot], layout);
    contiguous.call.inputs[slot] = copies.emplace_back(strided.call.inputs[slot]).view();
  }
  const std::vector<AnyTensor> expected = contiguous.run(Engine::fast, {.threads = 1});
  const auto require_on = [&](Engine engine, Isa isa) {
    Call call = strided.call;
    const std::vector<AnyTensor> outputs = call.allocate_outputs();
    strided.run_into(call, engine, {.threads = 3, .isa = isa});
    require_outputs(call, expected, call.title() + ", from input " + std::to_string(first));
  };
  for (const Isa isa : every_engine ? supported_isas() : std::vector{Isa::automatic}) require_on(Engine::fast, isa);
  if (every_engine && end - first == kMaxInputs) require_on(Engine::reference, Isa::automatic);
}

class StridedInputs : public testing::TestWithParam<std::pair<const char*, Layout>> {};

TEST_P(StridedInputs, GiveTheBitsOfCopiesInEveryFixedCase) {
  for (const Operation& row : table()) {
    for (const Suite& suite : row.cases) {
      Cases cases(row, suite, CaseSet::fixed);
      for (const Case& each : cases.all()) {
        require_bits_of_copies(each, 0, kMaxInputs, GetParam().second, true);
        for (std::size_t slot = 0; slot < each.call.operation().inputs.size(); ++slot) {
          require_bits_of_copies(each, slot, slot + 1, GetParam().second, true);
        }
      }
    }
  }
}

TEST_P(StridedInputs, GiveTheBitsOfCopiesOnSeveralThreads) {
  for (const Sample& sample : samples()) require_bits_of_copies(sample.source, 0, kMaxInputs, GetParam().second, false);
}

INSTANTIATE_TEST_SUITE_P(Callers, StridedInputs,
                         testing::Values(std::pair{"Transposed", Layout::transposed},
                                         std::pair{"Reversed", Layout::reversed},
                                         std::pair{"FirstAxisBroadcast", Layout::first_axis_broadcast},
                                         std::pair{"LastAxisBroadcast", Layout::last_axis_broadcast}),
                         [](const auto& layout) { return layout.param.first; });

}  // namespace
}  // namespace samebits::properties
