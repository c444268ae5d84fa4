#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "samebits/export.hpp"

namespace samebits {

/// The most threads that a call may be given.
inline constexpr int kMaxThreads = 1024;

/// An instruction set. All give the same bits.
enum class Isa {
  automatic,  ///< What `SAMEBITS_ISA` names, or else the fastest that this CPU has.
  avx2,       ///< 256-bit x86 kernels.
  portable,   ///< 128-bit kernels for any CPU.
  avx512,     ///< 512-bit x86 kernels where arithmetic is the limit, as in a convolution, and AVX2 ones elsewhere.
};

/// Runs the library's parallel work on threads of the caller's choice.
class SAMEBITS_API Executor {
 public:
  /// Does nothing.
  virtual ~Executor() = default;

  /// Calls `task(i)` once for each `i` in `[0, count)` and returns when all have returned. Any order and any threads
  /// will do, one after another included: tasks never wait for each other, and never throw.
  virtual void run(int count, const std::function<void(int)>& task) = 0;
};

/// Lets the caller end a long call early, as after Ctrl-C.
class SAMEBITS_API Stopper {
 public:
  /// Does nothing.
  virtual ~Stopper() = default;

  /// Asked between two tasks, often, and only on the thread that made the call. A call of one task never asks, and nor
  /// does `sgd_step`, which must not leave a parameter half updated. After `true` no more tasks start; when the running
  /// ones have ended, the call throws Error with `ErrorCode::stopped`. An exception from here ends the call in the same
  /// way, and reaches the caller. The inputs are then unchanged, and the outputs hold unspecified values.
  virtual bool should_stop() = 0;
};

/// One row of the kernel table.
struct KernelVariant {
  std::string_view operation;  ///< The operation that it serves, such as `permute`.
  std::string_view name;       ///< The kernel, such as `permute_tiles`.
  Isa isa;                     ///< The instruction set that it is compiled for.
};

/// What ran. Calls add to it, so one trace must not be given to two calls at once.
struct Trace {
  std::vector<const KernelVariant*> kernels;  ///< Rows of `kernel_table()`, each once, in order of first use.
  int threads = 0;                            ///< The most workers that a kernel was split over.
  bool record_plans = false;                  ///< Whether to fill `plans`.
  std::vector<std::string> plans = {};  ///< Each plan that ran, as a line for people to read. Its form may change.
};

namespace detail {
struct Tuning;
}

/// How a call runs. Nothing here changes a result.
struct Options {
  int threads = 0;               ///< The most threads to use; 0 means `default_threads()`. Small jobs use fewer.
  Isa isa = Isa::automatic;      ///< The kernels to use.
  Executor* executor = nullptr;  ///< Where parallel work runs; null means the library's own threads.
  Trace* trace = nullptr;        ///< If not null, receives the kernels and thread count that ran.
  /// For the library's own tests, which choose tile sizes and the worker count through it.
  const detail::Tuning* tuning = nullptr;
  Stopper* stopper = nullptr;  ///< If not null, it is asked now and then whether to end the call.
  bool in_place = false;       ///< Lets the output of an elementwise operation be the very memory of a whole input.
};

/// Every kernel variant in this build, whether or not this CPU can run it.
SAMEBITS_API std::span<const KernelVariant> kernel_table() noexcept;

/// Whether this build and this CPU can run `isa`.
SAMEBITS_API bool is_supported(Isa isa) noexcept;

/// What `Isa::automatic` stands for. `SAMEBITS_ISA` is read once; throws Error if its value cannot be used.
SAMEBITS_API Isa default_isa();

/// `SAMEBITS_THREADS`, read once, or else the CPUs that this process may use, within its container's CPU quota.
/// Throws Error for an unusable value.
SAMEBITS_API int default_threads();

/// `auto`, `avx512`, `avx2` or `portable`.
SAMEBITS_API std::string_view to_string(Isa isa) noexcept;

/// The inverse of `to_string`. Throws Error for any other text.
SAMEBITS_API Isa parse_isa(std::string_view text);

/// The library's version, as `major.minor.patch`.
SAMEBITS_API std::string_view version() noexcept;

}  // namespace samebits
