// `samebits._native.run_chain`, for samebits/torch/_chain.py.

#include "fast/chain/chain.hpp"

#include <cmath>

#include "python/src/arguments.hpp"
#include "python/src/bindings.hpp"
#include "python/src/run.hpp"

namespace samebits::python {
namespace {

using fast::LinkFunction;

// Each link is a tuple of a function's number, its operand or None, and its parameters.
nb::object run_chain(nb::handle input, const nb::list& links, bool in_place) {
  const std::size_t count = links.size();
  if (count > fast::kMostLinks) refuse_value("links", links, "at most 16");
  Arrays<fast::kMostLinks> operands(count);
  fast::Link chain[fast::kMostLinks];
  operations::AnyConstView view;
  for (std::size_t index = 0; index < count; ++index) {
    const auto link = nb::cast<nb::tuple>(links[index]);
    chain[index].function = LinkFunction(nb::cast<int>(link[0]));
    for (std::size_t place = 2; place < std::min<std::size_t>(link.size(), 4); ++place) {
      chain[index].parameters[place - 2] = to_float("a parameter", link[place]);
    }
    // PyTorch's thresholds shut at equality too.
    float& first = chain[index].parameters[0];
    if (chain[index].function == LinkFunction::gate) first = std::nextafter(first, INFINITY);
    const nb::handle operand = link[1];
    if (operand.is_none()) continue;
    if (is_number(operand)) {
      operands[index].hold(to_float("an operand", operand), view);
    } else {
      operands[index].open_input("an operand", operand, ElementType::float32, view);
    }
    chain[index].operand = *view.get_if<float>();
  }
  Run run(input, nb::none(), nb::none());
  run.options.in_place = in_place;
  Array source, result;
  operations::AnyView output;
  source.open_input("input", input, ElementType::float32, view);
  if (in_place) {
    result.open_output("input", input, ElementType::float32, output);
  } else {
    result.create(run.returns_tensors, ElementType::float32, view.shape(), output);
  }
  run.share_torch_threads();
  without_gil([&] { fast::run_chain(*view.get_if<float>(), {chain, count}, *output.get_if<float>(), run.options); });
  return result.finish();
}

}  // namespace

void bind_chains(nb::module_& module) {
  using enum LinkFunction;
  nb::dict numbers;
  for (const auto& [name, function] :
       std::initializer_list<std::pair<const char*, LinkFunction>>{{"add", add},
                                                                   {"sub", sub},
                                                                   {"mul", mul},
                                                                   {"div", div},
                                                                   {"take", take},
                                                                   {"gate", gate},
                                                                   {"sub_from", sub_from},
                                                                   {"square", square},
                                                                   {"keep", keep},
                                                                   {"clamp", clamp},
                                                                   {"sigmoid", sigmoid},
                                                                   {"erf", erf},
                                                                   {"exp", exp}}) {
    numbers[name] = static_cast<int>(function);
  }
  module.attr("LINKS") = numbers;
  module.def("run_chain", run_chain);
}

}  // namespace samebits::python
