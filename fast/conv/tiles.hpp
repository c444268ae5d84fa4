#pragma once

#include <cstdint>

#include "fast/conv/job.hpp"
#include "fast/conv/lookahead.hpp"

// The inner loops, which do all the arithmetic. They alone have an AVX-512 build: copying and transposing gain nothing
// from it, so the wide kernels are the AVX2 ones with wide tiles.
namespace samebits::fast {

// The terms that one chunk adds to the sums of one phase and one panel.
struct Terms {
  const std::int64_t* offset_bytes;
  const ListedTerm* listed = nullptr;  // For a zone, in place of the offsets.
  const float* weights;
  std::int64_t count;
  std::int64_t width;  // Floats from a term's weights to the next's.
  std::int64_t channels;
  Lookahead* ahead;  // Is told of each cell, term and channel of work.
  bool resumed;      // Earlier chunks have left sums.
};

// Where a cell is in the sheets and among the sums, in floats.
struct __attribute__((may_alias)) Place {
  std::int32_t sheet;
  std::int32_t sums;
};

struct Tiles {
  using AddToCells = void (*)(Terms terms, const float* sheets, const Place* places, std::int64_t cells, float* sums);

  std::int64_t lanes;
  // A lane is a target channel, and the panel is kPanelChannels wide.
  AddToCells add_all_terms;
  AddToCells add_listed_terms;
  AddToCells add_depthwise;
  // A lane is a cell. `run` is a whole number of vectors, and each channel's sums are that long.
  void (*add_to_run)(Terms terms, const float* sheets, std::int64_t run, float* sums);
};

namespace avx2 {
void run_packed(const Tiles& tiles, const ConvJob& job, std::int64_t task, float* scratch);
void run_direct(const Tiles& tiles, const ConvJob& job, std::int64_t task, float* scratch);
void run_depthwise(const Tiles& tiles, const ConvJob& job, std::int64_t task, float* scratch);
}  // namespace avx2

}  // namespace samebits::fast
