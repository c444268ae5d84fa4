// The size limits of the imported modules. The mirrored functions take no more arguments than their originals, so the
// envelope in force is a setting of the thread.
#pragma once

#include <cstdint>
#include <utility>

namespace samebits::reference::model {

struct Envelope {
  std::uint32_t rank;          // bendtorch: the most axes of a shape
  std::uint32_t depth;         // bendtorch: a shape or a storage holds at most 2^depth elements
  std::uint32_t pool_extent;   // stelliferous: the largest height, width, kernel, stride and padding of a pool
  std::uint32_t buffer_count;  // stelliferous: the most elements of a tensor
};

inline constexpr Envelope kOriginalEnvelope{4, 20, 65535, 1U << 30};

// As far as the documents' 32-bit words reach: no index wraps, and neither does extent + 2 * padding.
inline constexpr Envelope kWideEnvelope{64, 31, 1U << 30, 1U << 31};

class EnvelopeScope {
 public:
  explicit EnvelopeScope(const Envelope& envelope) : outer_(std::exchange(current_, envelope)) {}
  EnvelopeScope(const EnvelopeScope&) = delete;
  EnvelopeScope& operator=(const EnvelopeScope&) = delete;
  ~EnvelopeScope() { current_ = outer_; }

  static Envelope current() { return current_; }

 private:
  static inline thread_local Envelope current_ = kOriginalEnvelope;
  Envelope outer_;
};

}  // namespace samebits::reference::model
