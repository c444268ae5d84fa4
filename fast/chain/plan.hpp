#pragma once

#include <array>
#include <list>
#include <string>

#include "fast/chain/chain.hpp"
#include "fast/conv/geometry.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/pool/geometry.hpp"
#include "fast/runtime/cut.hpp"

namespace samebits::fast {

// A chain as its kernel reads it, over an output that is seen as `[planes, rows, columns]`.
class LaidChain {
 public:
  struct Step {
    LinkFunction function;
    float parameters[2];
    const float* operand;  // Null for the kept value.
    std::int64_t plane_stride, row_stride;
    std::int64_t column_step;  // 0 or 1.
  };

  // Checks the chain. The rows begin at axis `row_axis` of the output, and the columns at `column_axis`. An operand
  // whose strides do not fit that is copied. With `in_place`, a plain chain's operand may be the output's very memory.
  LaidChain(const Call& call, Chain chain, const View& output, std::size_t row_axis, std::size_t column_axis,
            bool in_place = false);

  std::span<const Step> steps() const { return {steps_.data(), count_}; }
  // `is_plain`, with each operand in rows.
  bool suits_registers() const { return suits_registers_; }
  // Whether an operand is the output, which must then be written only once, and last.
  bool reads_output() const { return reads_output_; }
  // The first operand that has an element for each of the output's, such as a residual. Null if there is none.
  const Step* streamed() const;
  // For one element, on one core.
  std::int64_t picoseconds() const;

 private:
  std::array<Step, kMostLinks> steps_;
  std::size_t count_ = 0;
  bool suits_registers_, reads_output_ = false;
  std::list<Contiguous<float>> copies_;
};

// A task is a piece of each cut.
struct ChainPlan {
  const LaidChain* chain;
  const float* input;
  float* output;
  std::int64_t plane_rows;
  Cut rows;  // Of all planes.
  Cut columns;
};

// From `[N, H, W, C]` to the same. A task is a piece of each cut.
struct ChannelsPoolPlan {
  const float* input;
  float* output;
  pool::Axis rows, columns;
  std::int64_t channels;
  Cut lines;    // The output's rows, of all images.
  Cut windows;  // Of one row.
};

// Likewise. A task is some of the output's cells, with all their channels.
struct DepthwisePlan {
  static constexpr int kMr = 6;

  const float* input;
  const float* weights;  // `[taps, C]`.
  const float* bias;     // These two are padded to whole vectors.
  const float* zeros;
  float* output;
  const LaidChain* chain;
  Fused fused;
  ConvAxis rows, columns;
  std::int64_t channels;
  Cut cells;

  std::int64_t taps() const { return rows.kernel * columns.kernel; }
};

// `run_chain` inside another call, which has checked the input and the output.
void run_chain(const Call& call, const ConstView& input, Chain chain, const View& output);

std::string describe(const ChainPlan& plan);
std::string describe(const DepthwisePlan& plan);
std::string describe(const ChannelsPoolPlan& plan);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/chain/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
