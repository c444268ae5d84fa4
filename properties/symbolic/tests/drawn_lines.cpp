// The calls that properties/support/drawn_lines.hpp draws, where both sides accept them.

#include <cmath>
#include <random>

#include "properties/symbolic/prove/line.hpp"
#include "properties/symbolic/tests/support.hpp"
#include "samebits/error.hpp"

namespace samebits::symbolic {
namespace {

using namespace properties;
using operations::AnyTensor;

// Masks and indices are part of the case, so they are drawn.
AnyTensor draw_cells(operations::ElementType type, const Shape& shape, std::int64_t index_end) {
  std::mt19937_64 random(draw_seed());
  const std::int64_t one_in = draw_from({1, 2, 4, 4, 30});
  return operations::with_element(type, [&]<class Element>(Element) -> AnyTensor {
    BasicTensor<Element> cells(shape);
    for (Element& cell : cells.values()) {
      if constexpr (std::is_same_v<Element, float>)
        cell = random() % one_in == 0 ? -HUGE_VALF : 0.25F * float(random() % 9);
      if constexpr (std::is_same_v<Element, bool>) cell = random() % one_in != 0;
      if constexpr (std::is_same_v<Element, std::int64_t>) cell = static_cast<std::int64_t>(random() % index_end);
    }
    return cells;
  });
}

void prove_if_accepted(const std::string& line, std::int64_t index_end = 1) {
  note(line);
  NamedCase named(line);
  operations::Call& call = named.subject.call;
  std::vector<AnyTensor> drawn;
  for (std::size_t slot = 0; slot < call.operation().inputs.size(); ++slot) {
    operations::AnyConstView& input = call.inputs[slot];
    if (!input || holds_symbols(*call.operation().inputs[slot])) continue;
    input = drawn.emplace_back(draw_cells(input.type(), input.shape(), index_end)).view();
    // The last axis repeats its first cell, or is read backward.
    Strides strides = ConstView(nullptr, input.shape()).strides();
    const std::int64_t step = input.size() == 0 ? 1 : draw_from({1, 1, 0, -1}), last = input.shape().end()[-1] - 1;
    strides[strides.size() - 1] = step;
    input = {input.type(), static_cast<const char*>(input.data()) + (step < 0 ? last * element_bytes(input.type()) : 0),
             input.shape(), strides};
  }
  bool has_cells = false;
  try {
    has_cells = call.inputs[0].size() > 0 && element_count(call.output_shape(0)) > 0;
  } catch (const Error& error) {
    note(error.what());
  }
  count_kind("proved", has_cells);
  if (has_cells) prove_in_some_layout(named.subject);
}

TEST(DrawnLines, EveryFunctionOfOneElement) {
  for (const operations::Operation& row : operations::table()) {
    const bool is_of_one = row.inputs == std::vector<const operations::InputInfo*>{&operations::kInput};
    if (!is_of_one ||
        std::ranges::any_of(row.attributes, [](auto* each) { return each->type != operations::AttributeType::real; }))
      continue;
    if (row.outputs.front().info != &operations::kOutput || row.name == "pool2d") continue;
    require_proved(std::string(row.name) + " 3,19");
  }
  for (const char* line : {"gelu 3,19", "gelu 3,19 approximate=tanh"}) require_proved(line);
}

PROPERTY(DrawnLines, Broadcasting, 60) {
  prove_if_accepted(broadcasting_line(
      draw_from<std::string>({"add", "sub", "mul", "div", "pow", "maximum", "minimum", "where", "where"}), 600));
}

PROPERTY(DrawnLines, Reductions, 60) {
  prove_if_accepted(reduction_line(draw_from<std::string>({"var", "vector_norm", "prod", "amax", "amin"}), 1500));
}

PROPERTY(DrawnLines, AlongAnAxis, 40) {
  prove_if_accepted(along_axis_line(draw_from<std::string>({"cumsum", "cumprod", "softmax", "log_softmax"}), 1000));
}

PROPERTY(DrawnLines, Norms, 40) {
  prove_if_accepted(norm_line(draw_from<std::string>({"layer_norm", "rms_norm", "group_norm", "instance_norm"}), 1000));
}

PROPERTY(DrawnLines, Attention, 60) { prove_if_accepted(attention_line(3000)); }

PROPERTY(DrawnLines, Convolutions, 30) {
  prove_if_accepted(conv_line(draw_from<std::string>({"conv1d", "conv3d", "conv3d", "conv_transpose1d",
                                                      "conv_transpose2d", "conv_transpose3d", "conv_transpose3d"}),
                              1500));
}

PROPERTY(DrawnLines, Poolings, 40) {
  prove_if_accepted(
      pool_line(draw_from<std::string>({"max_pool1d", "max_pool3d", "avg_pool1d", "avg_pool3d", "adaptive_max_pool1d",
                                        "adaptive_max_pool2d", "adaptive_max_pool3d", "adaptive_avg_pool1d",
                                        "adaptive_avg_pool3d"}),
                1000));
}

PROPERTY(DrawnLines, Resizes, 30) { prove_if_accepted(resize_line(3000)); }

PROPERTY(DrawnLines, Scatters, 40) {
  const auto [line, length] = scatter_line(1000);
  prove_if_accepted(line, length);
}

}  // namespace
}  // namespace samebits::symbolic
