#include "python/src/bindings.hpp"

namespace samebits::python {

void bind_training(nanobind::module_& /*module*/) {}

}  // namespace samebits::python
