#include "samebits/elementwise.hpp"

#include "fast/elementwise/plan.hpp"

namespace samebits {

using namespace fast;

void exp(const ConstView& x, const View& y, const Options& options) { map(kernels::exp_elements, x, y, options); }
Tensor exp(const ConstView& x, const Options& options) { return map(kernels::exp_elements, x, options); }

void log(const ConstView& x, const View& y, const Options& options) { map(kernels::log_elements, x, y, options); }
Tensor log(const ConstView& x, const Options& options) { return map(kernels::log_elements, x, options); }

void relu(const ConstView& x, const View& y, const Options& options) { map(kernels::relu_elements, x, y, options); }
Tensor relu(const ConstView& x, const Options& options) { return map(kernels::relu_elements, x, options); }

}  // namespace samebits
