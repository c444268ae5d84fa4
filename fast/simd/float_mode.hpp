#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "samebits cannot be compiled with -ffast-math or any of its parts: they change results"
#endif
#if __FLT_EVAL_METHOD__ != 0
#error "samebits needs each float operation rounded to binary32, which x87 arithmetic does not do"
#endif

namespace samebits::fast {

// While it lives, this thread rounds to nearest even, keeps subnormals and traps on nothing.
// It then puts back the mode that it found.
class FloatMode {
 public:
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

#if defined(__x86_64__)
  // Writing the register costs as much as a tiny call, so the usual case only reads it.
  FloatMode() noexcept {
    asm volatile("stmxcsr %0" : "=m"(found_) : : "memory");
    if (differs()) reset();
  }
  ~FloatMode() {
    if (differs()) asm volatile("ldmxcsr %0" : : "m"(found_) : "memory");
  }
  static void reset() noexcept { asm volatile("ldmxcsr %0" : : "m"(kIeee) : "memory"); }

 private:
  static constexpr std::uint32_t kIeee = 0x1f80;
  static constexpr std::uint32_t kStatusFlags = 0x3f;
  bool differs() const noexcept { return (found_ & ~kStatusFlags) != kIeee; }
  std::uint32_t found_;
#else
  FloatMode() noexcept {
    std::fegetenv(&found_);
    reset();
  }
  ~FloatMode() { std::fesetenv(&found_); }
  static void reset() noexcept { std::fesetenv(FE_DFL_ENV); }

 private:
  std::fenv_t found_;
#endif
};

}  // namespace samebits::fast
