// What the CPU has, and what the environment asks for.

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include "fast/runtime/cpus.hpp"
#include "fast/runtime/validate.hpp"
#include "samebits/options.hpp"

namespace samebits {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Isa isa_named(std::string_view argument, std::string_view text) {
  for (const Isa isa : {Isa::automatic, Isa::avx512, Isa::avx2, Isa::portable}) {
    if (text == to_string(isa)) return isa;
  }
  fast::refuse(ErrorCode::invalid_argument, argument, " is '", text, "'; it must be auto, avx512, avx2 or portable");
}

Isa choose_isa() {
  const std::string_view text = environment("SAMEBITS_ISA");
  const Isa asked = text.empty() ? Isa::automatic : isa_named("SAMEBITS_ISA", text);
  fast::require_supported("SAMEBITS_ISA", asked);
  if (asked != Isa::automatic) return asked;
  if (is_supported(Isa::avx512)) return Isa::avx512;
  return is_supported(Isa::avx2) ? Isa::avx2 : Isa::portable;
}

int usable_cores() {
  return std::min(static_cast<int>(fast::process_cpus().size()), fast::cpu_quota().value_or(kMaxThreads));
}

int choose_threads() {
  const std::string_view text = environment("SAMEBITS_THREADS");
  if (text.empty()) return std::clamp(usable_cores(), 1, kMaxThreads);
  int threads = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), threads);
  if (error != std::errc() || end != text.data() + text.size() || threads < 1 || threads > kMaxThreads) {
    fast::refuse(ErrorCode::invalid_argument, "SAMEBITS_THREADS is '", text, "'; it must be a whole number from 1 to ",
                 kMaxThreads);
  }
  return threads;
}

// Atomics rather than function statics: a fork could copy a static's guard while another thread holds it.
std::atomic<Isa> chosen_isa{Isa::automatic};
std::atomic<int> chosen_threads{0};

}  // namespace

bool is_supported(Isa isa) noexcept {
#if defined(__x86_64__)
  __builtin_cpu_init();
#if defined(SAMEBITS_SIMULATE_AVX512)
  if (isa == Isa::avx512) return true;
#endif
  if (isa == Isa::avx2) return __builtin_cpu_supports("avx2");
  if (isa == Isa::avx512) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
  }
#endif
  return isa == Isa::automatic || isa == Isa::portable;
}

void fast::require_supported(std::string_view name, Isa isa) {
  if (is_supported(isa)) return;
  refuse(ErrorCode::unsupported_isa, name, " is ", to_string(isa), "; this CPU can run only auto",
         is_supported(Isa::avx2) ? ", avx2" : "", " or portable");
}

Isa default_isa() {
  if (chosen_isa.load() == Isa::automatic) chosen_isa.store(choose_isa());
  return chosen_isa.load();
}

int default_threads() {
  if (chosen_threads.load() == 0) chosen_threads.store(choose_threads());
  return chosen_threads.load();
}

std::string_view to_string(Isa isa) noexcept {
  switch (isa) {
    case Isa::automatic:
      return "auto";
    case Isa::avx2:
      return "avx2";
    case Isa::avx512:
      return "avx512";
    case Isa::portable:
      return "portable";
  }
  return "unknown";
}

Isa parse_isa(std::string_view text) { return isa_named("isa", text); }

std::string_view version() noexcept { return SAMEBITS_VERSION; }

}  // namespace samebits
