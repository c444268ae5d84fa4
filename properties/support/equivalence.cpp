#include "properties/support/equivalence.hpp"

namespace samebits::properties {
namespace {

void require_fast_rejects(const Comparison& comparison, const std::string& reason) {
  try {
    const Shape shape = comparison.shape();
    const GuardedOutput output(shape, Placement::at_end);
    comparison.fast(output.view(), {});
  } catch (const Error&) {
    return;
  }
  fail("the fast path accepts what the reference rejects: " + reason);
}

}  // namespace

Outcome require_equivalent(const Comparison& comparison) {
  reference::Tensor expected;
  try {
    expected = comparison.reference();
  } catch (const reference::Rejected& rejection) {
    require_fast_rejects(comparison, rejection.what());
    return {.rejected = true, .trace = {}};
  }
  const Shape shape = comparison.shape();
  if (shape != Shape(expected.shape)) fail("the shape is " + to_string(shape) + ", not " + list_text(expected.shape));
  GuardedOutput output(shape, draw_placement());
  const Trace trace = for_every_variant([&](const Options& options) {
    output.poison();
    comparison.fast(output.view(), options);
    require_same_bits(output.view().values(), expected.values);
    output.require_slack_untouched();
  });
  return {.rejected = false, .trace = trace};
}

void require_everywhere(const std::function<Tensor(const Options&)>& run, const std::vector<float>& expected) {
  for_every_variant([&](const Options& options) { require_same_bits(run(options).values(), expected); });
}

std::string require_error(ErrorCode code, const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() != code) fail(std::string("the error has another code: ") + error.what());
    return error.what();
  }
  fail("the call was not refused");
}

reference::Window reference_window(const PoolWindow& window) {
  const Size2 stride = window.stride.value_or(window.kernel);
  const Padding& padding = window.padding;
  return {{window.kernel.height, stride.height, window.dilation.height, padding.top, padding.bottom},
          {window.kernel.width, stride.width, window.dilation.width, padding.left, padding.right},
          window.ceil_mode};
}

reference::Window reference_window(const ConvWindow& window, Size2 kernel) {
  return reference_window(PoolWindow{kernel, window.stride, window.padding, window.dilation});
}

}  // namespace samebits::properties
