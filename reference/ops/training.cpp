// Of <cmath> this uses only what IEEE 754 defines to the bit: rounding to an integer, and taking out or putting in a
// power of two.
#include "reference/ops/training.hpp"

#include <array>
#include <limits>
#include <sstream>
#include <utility>

#include "reference/ops/arithmetic.hpp"
#include "reference/ops/checks.hpp"
#include "reference/ops/conv.hpp"

namespace samebits::reference {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kLog2OfE = 1.44269502F;
constexpr float kRootOfHalf = 0.707106769F;
// ln 2 is the sum of these. The head is short, so a whole number up to 2^9 times it is exact.
constexpr float kLn2Head = 22713.0F / 32768;
constexpr float kLn2Tail = 1.42860677e-6F;

// Horner's rule, from the highest power down.
float polynomial(std::initializer_list<float> coefficients, float x) {
  float value = 0.0F;
  for (const float coefficient : coefficients) value = value * x + coefficient;
  return value;
}

// x = n ln 2 + r with |r| <= ln 2 / 2, so e^x = 2^n e^r, and Taylor's series for e^r up to r^7 is enough.
float exponential(float x) {
  if (std::isnan(x)) return x;
  if (x > 89.0F) return kInfinity;
  if (x < -104.0F) return 0.0F;
  const float n = std::rint(x * kLog2OfE);
  const float head = x - n * kLn2Head;
  const float tail = n * kLn2Tail;
  const float r = head - tail;
  const float rest = (r * r) * polynomial({1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2}, r);
  return std::ldexp(1.0F + (head + (rest - tail)), static_cast<int>(n));
}

// x = 2^k (1 + f) with 1 + f between the roots of 1/2 and 2. With s = f / (2 + f), ln(1 + f) is
// 2s + 2s^3/3 + 2s^5/5 + ..., and 2s is written f - (f^2/2 - s f^2/2) so that the exact f carries most of it.
float logarithm(float x) {
  if (std::isnan(x) || x < 0.0F) return std::numeric_limits<float>::quiet_NaN();
  if (x == 0.0F) return -kInfinity;
  if (x == kInfinity) return kInfinity;
  int exponent = 0;
  float significand = std::frexp(x, &exponent);
  if (significand < kRootOfHalf) {
    significand *= 2.0F;
    exponent -= 1;
  }
  const auto k = static_cast<float>(exponent);
  const float f = significand - 1.0F;
  const float s = f / (2.0F + f);
  const float rest = polynomial({2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3}, s * s) * (s * s);
  const float h = (0.5F * f) * f;
  return k * kLn2Head + (f - (h - (s * (h + rest) + k * kLn2Tail)));
}

Tensor each(float (*function)(float), Tensor x) {
  check_tensor("x", x);
  const DefaultFloatMode mode;
  for (float& value : x.values) value = function(value);
  return canonical(std::move(x));
}

void check_not_negative(const char* argument, float value) {
  if (value >= 0.0F && value < kInfinity) return;
  std::ostringstream text;
  text << value;
  reject(argument, text.str(), "it must be finite and not negative");
}

}  // namespace

Tensor exp(const Tensor& x) { return each(exponential, x); }

Tensor log(const Tensor& x) { return each(logarithm, x); }

CrossEntropy cross_entropy(const Tensor& logits, const Indices& labels, std::int64_t batch) {
  check_tensor("logits", logits);
  check_tensor("labels", labels);
  if (logits.shape.size() != 2 || logits.shape[1] == 0) {
    reject("the shape of logits", to_text(logits.shape), "it must be [N, C] with at least one class");
  }
  const std::int64_t images = logits.shape[0];
  const std::int64_t classes = logits.shape[1];
  check_shape_is("labels", labels.shape, {images});
  check_range("batch", batch, images == 0 ? 0 : 1, std::int64_t{1} << 40);
  const DefaultFloatMode mode;
  CrossEntropy result{zeros({images}), zeros(logits.shape)};
  for (std::int64_t image = 0; image < images; ++image) {
    const float* x = &logits.values[image * classes];
    const std::int64_t label = labels.values[image];
    check_range("a label", label, 0, classes - 1);
    float largest = -kInfinity;
    for (std::int64_t c = 0; c < classes; ++c) largest = x[c] > largest ? x[c] : largest;
    float total = 0.0F;
    for (std::int64_t c = 0; c < classes; ++c) total = total + exponential(x[c] - largest);
    result.losses.values[image] = canonical(logarithm(total) - (x[label] - largest));
    for (std::int64_t c = 0; c < classes; ++c) {
      const float probability = exponential(x[c] - largest) / total;
      const float wanted = c == label ? 1.0F : 0.0F;
      result.gradient.values[image * classes + c] = canonical((probability - wanted) / static_cast<float>(batch));
    }
  }
  return result;
}

float mean_loss(const Tensor& losses) {
  check_tensor("losses", losses);
  const std::int64_t images = std::ssize(losses.values);
  check_shape_is("losses", losses.shape, {images});
  if (images == 0) return 0.0F;
  const DefaultFloatMode mode;
  const float total = bias_gradient({{images, 1, 1, 1}, losses.values}, 1).values[0];
  return canonical(total / static_cast<float>(images));
}

SgdState sgd_step(SgdState state, const Tensor& gradient, const SgdOptions& options) {
  const DefaultFloatMode mode;
  check_not_negative("learning_rate", options.learning_rate);
  check_not_negative("momentum", options.momentum);
  check_not_negative("weight_decay", options.weight_decay);
  const bool has_momentum = options.momentum != 0.0F;
  if (options.nesterov && !has_momentum) reject("momentum", "0", "nesterov needs a momentum above 0");
  check_tensor("parameter", state.parameter);
  check_tensor("gradient", gradient);
  check_shape_is("gradient", gradient.shape, state.parameter.shape);
  if (has_momentum) {
    check_tensor("velocity", state.velocity);
    check_shape_is("velocity", state.velocity.shape, state.parameter.shape);
  }
  for (std::size_t i = 0; i < gradient.values.size(); ++i) {
    float& parameter = state.parameter.values[i];
    float step = gradient.values[i];
    if (options.weight_decay != 0.0F) step = step + options.weight_decay * parameter;
    if (has_momentum) {
      float& velocity = state.velocity.values[i];
      velocity = canonical(options.momentum * velocity + step);
      step = options.nesterov ? step + options.momentum * velocity : velocity;
    }
    parameter = canonical(parameter - options.learning_rate * step);
  }
  return state;
}

std::uint64_t threefry(std::uint64_t key, std::uint64_t counter) {
  constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
  std::array<std::uint32_t, 3> keys{static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32), 0};
  keys[2] = 0x1bd11bdaU ^ keys[0] ^ keys[1];
  std::uint32_t first = static_cast<std::uint32_t>(counter) + keys[0];
  std::uint32_t second = static_cast<std::uint32_t>(counter >> 32) + keys[1];
  for (std::uint32_t round = 1; round <= 20; ++round) {
    first += second;
    second = std::rotl(second, kRotations[(round - 1) % 8]) ^ first;
    if (round % 4 == 0) {
      first += keys[(round / 4) % 3];
      second += keys[(round / 4 + 1) % 3] + round / 4;
    }
  }
  return (static_cast<std::uint64_t>(second) << 32) + first;
}

Tensor random_uniform(std::uint64_t seed, std::uint64_t stream, float low, float high, const Extents& shape) {
  const DefaultFloatMode mode;
  check_not_negative("high - low", high - low);
  const std::uint64_t key = threefry(seed, stream);
  Tensor result = zeros(shape);
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    const std::uint32_t top_24_bits = static_cast<std::uint32_t>(threefry(key, i)) / 256;
    result.values[i] = low + (static_cast<float>(top_24_bits) / 16777216.0F) * (high - low);
  }
  return result;
}

// Fisher and Yates's shuffle, from the last place down.
Indices random_permutation(std::uint64_t seed, std::uint64_t stream, std::int64_t count) {
  Indices order{{count}, std::vector<std::int64_t>(element_count({count}, "the permutation"))};
  for (std::int64_t i = 0; i < count; ++i) order.values[i] = i;
  const std::uint64_t key = threefry(seed, stream);
  for (std::int64_t i = count - 1; i > 0; --i) std::swap(order.values[i], order.values[threefry(key, i) % (i + 1)]);
  return order;
}

}  // namespace samebits::reference
