// A peer that is not installed enters no case, and has no version.

#include "bench/harness/contender.hpp"

namespace bench {

#ifdef SAMEBITS_WITHOUT_EIGEN
Entry eigen(const Problem&, int) { return std::nullopt; }
std::string eigen_version() { return ""; }
#endif

#ifdef SAMEBITS_WITHOUT_ONEDNN
Entry onednn(const Problem&, int) { return std::nullopt; }
Entry onednn_channels_last(const Problem&, int) { return std::nullopt; }
std::string onednn_version() { return ""; }
#endif

}  // namespace bench
