// `samebits._native`.

#include <nanobind/stl/string_view.h>

#include "python/src/arguments.hpp"
#include "python/src/bindings.hpp"
#include "python/src/run.hpp"
#include "samebits/samebits.hpp"

namespace samebits::python {
namespace {

// A convolution's stride, padding and dilation in one form each, so that two calls can be compared.
nb::tuple conv_window(nb::handle weight_size, nb::handle stride, nb::handle padding, nb::handle dilation) {
  ConvWindow window{to_size2("stride", stride), 0, to_size2("dilation", dilation)};
  const Shape weight = to_dims("weight", weight_size);
  if (!nb::isinstance<nb::str>(padding)) {
    window.padding = to_padding("padding", padding);
  } else if (to_text("padding", padding) == "same") {
    if (weight.size() >= 2) window.padding = same_padding({weight.end()[-2], weight.end()[-1]}, window);
  } else if (to_text("padding", padding) != "valid") {
    refuse_value("padding", padding, "'valid' or 'same' or integers");
  }
  const auto pair = [](Size2 size) { return nb::make_tuple(size.height, size.width); };
  const Padding& sides = window.padding;
  return nb::make_tuple(pair(window.stride), nb::make_tuple(sides.top, sides.left, sides.bottom, sides.right),
                        pair(window.dilation));
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_error(error);
  }
}

void bind(nb::module_& module) {
  SignalWatch::find_main_thread();
  nb::register_exception_translator(translate_error);
  module.attr("REFERENCE") = reference_marker();
  module.attr("IN_PLACE") = in_place_marker();
  module.attr("VERSION") = version();
  module.def("default_threads", default_threads);
  module.def("default_isa", [] { return to_string(default_isa()); });
  module.def("is_supported", [](nb::handle isa) { return is_supported(parse_isa(to_text("isa", isa))); });
  module.def("conv_window", conv_window, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none());
  bind_chains(module);
  bind_packed_weights(module);
  bind_operations(module.def_submodule("operations"));
  bind_partials(module.def_submodule("partials"));
  bind_models(module.def_submodule("models"));
}

}  // namespace
}  // namespace samebits::python

NB_MODULE(_native, module) { samebits::python::bind(module); }
