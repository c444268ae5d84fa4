#pragma once

// Holds the fast path to the reference: on every instruction set, at 1, 2, 3 and 7 workers, bit for bit and rejection
// for rejection, with inputs that cannot be written and outputs that show stray stores.

#include <bit>
#include <functional>
#include <optional>

#include "properties/support/guarded_buffer.hpp"
#include "properties/support/property.hpp"
#include "properties/support/values.hpp"
#include "properties/support/variants.hpp"
#include "reference/ops/tensor.hpp"
#include "reference/ops/window.hpp"
#include "samebits/error.hpp"
#include "samebits/fused.hpp"
#include "samebits/options.hpp"
#include "samebits/window.hpp"

namespace samebits::properties {

inline constexpr float kCanonicalNan = std::bit_cast<float>(0x7fc00000U);

inline Tensor row_of(std::initializer_list<float> values) { return Tensor::of({std::ssize(values)}, values); }

// A tensor of drawn values, as each side takes it.
class Operand {
 public:
  explicit Operand(const reference::Extents& shape) : Operand(shape, draw_values(element_count(shape))) {}
  Operand(const reference::Extents& shape, std::vector<float> values)
      : plain{shape, std::move(values)}, guarded_(shape, plain.values, draw_placement()) {
    note("shape " + list_text(shape));
  }
  ConstView view() const { return guarded_.view(); }

  const reference::Tensor plain;

 private:
  GuardedInput<float> guarded_;
};

using Values = std::optional<ValueKind>;  // Any kind if absent.

inline Operand operand(const reference::Extents& shape, Values kind) {
  return kind ? Operand(shape, draw_values(*kind, element_count(shape))) : Operand(shape);
}

inline std::int64_t draw_up_to(std::initializer_list<std::int64_t> bounds) { return draw(1, draw_from(bounds)); }

// One of the two orders of adding products, as the reference takes it. The fast path takes `Fused{fused}`.
inline bool draw_fused() {
  const bool fused = draw_bool();
  note(fused ? "fused" : "rounded");
  return fused;
}

// One call of one operation, on both sides.
struct Comparison {
  std::function<reference::Tensor()> reference;
  std::function<Shape()> shape;                           // The fast path's shape function.
  std::function<void(const View&, const Options&)> fast;  // Its form that writes into the caller's output.
};

struct Outcome {
  bool rejected = false;  // By both sides.
  Trace trace;
};

// Inside a PROPERTY. Fails unless both sides reject the call, or all variants give the reference's shape and bits.
Outcome require_equivalent(const Comparison& comparison);

// Fails unless every variant of `run` gives these bits.
void require_everywhere(const std::function<Tensor(const Options&)>& run, const std::vector<float>& expected);

// The message of the Error that `call` must throw with this code.
std::string require_error(ErrorCode code, const std::function<void()>& call);

// The same window, as the reference takes it.
reference::Window reference_window(const PoolWindow& window);
reference::Window reference_window(const ConvWindow& window, Size2 kernel);

}  // namespace samebits::properties
