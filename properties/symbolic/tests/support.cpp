#include "properties/symbolic/tests/support.hpp"

#include "properties/support/variants.hpp"
#include "properties/symbolic/prove/excuses.hpp"
#include "properties/symbolic/prove/line.hpp"

namespace samebits::symbolic {
namespace {

using namespace properties;

// The same shape with its axes in another order in memory, with gaps between rows, or with one axis repeated.
ConstView draw_layout(const Shape& shape) {
  Strides strides = shape;
  std::int64_t step = 1;
  const auto order = draw_bool() ? draw_permutation(std::ssize(shape)) : std::vector<std::int64_t>();
  for (std::size_t place = shape.size(); place-- > 0;) {
    const std::size_t axis = order.empty() ? place : order[place];
    strides[axis] = draw_one_in(10) ? 0 : step;
    step = step * shape[axis] + (draw_one_in(4) ? draw(1, 5) : 0);
  }
  return {nullptr, shape, strides};
}

}  // namespace

Proved require_proved(const operations::Case& subject, operations::Engine standard) {
  Claim claim(subject, standard);
  Proved proved;
  proved.trace = properties::for_every_variant([&](const Options& options) {
    try {
      proved.findings += claim.prove(operations::Engine::fast, options, options.threads == 7 ? 2 : 0);
    } catch (const Unprovable&) {
      if (excuse_for(subject.call, *options.trace).empty()) throw;
      ++proved.excused_variants;
    }
  });
  return proved;
}

Proved require_proved(const std::string& line, operations::Engine standard) {
  try {
    return require_proved(NamedCase(line).subject, standard);
  } catch (const std::exception& error) {
    properties::fail(line + ": " + error.what());
  }
}

void prove_in_some_layout(operations::Case subject, bool may_take_a_form) {
  const operations::Operation& row = subject.call.operation();
  if (std::ranges::count(row.attributes, &operations::kFused) > 0 && draw_bool()) {
    subject.with(operations::kFused, true);
    note("fused");
  }
  if (may_take_a_form && !row.forms.empty() && draw_one_in(3)) {
    subject.in_form(row.forms.front().name, draw(1, 4));
    note("in the form " + std::string(subject.form->name) + ", with pieces of " + std::to_string(subject.piece));
  }
  const bool is_strided = draw_one_in(4);
  for (std::size_t slot = 0; slot < row.inputs.size(); ++slot) {
    operations::AnyConstView& input = subject.call.inputs[slot];
    if (!is_strided || !input || !holds_symbols(*row.inputs[slot]) || draw_one_in(3)) continue;
    input = draw_layout(input.shape());
    note("strides " + to_string(input.get_if<float>()->strides()));
  }
  require_proved(subject);
}

void prove_in_some_layout(const std::string& line, bool may_take_a_form) {
  note(line);
  prove_in_some_layout(NamedCase(line).subject, may_take_a_form);
}

}  // namespace samebits::symbolic
