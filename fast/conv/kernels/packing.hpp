#pragma once

// The copies that the micro-kernels read: the packed input, and a panel of the weights.

#include "fast/conv/task.hpp"
#include "fast/simd/target.hpp"

SAMEBITS_TARGET_BEGIN

// Sets the packed input to +0.0 if the task reads any padding. Packing then leaves the padding as it is.
void clear_padding(const ConvPlan& plan, const conv::Task& task, float* packed);

// Packs a task's input. Short rows go several at a time, through shuffles that are planned once for all its planes.
class InputPacker {
 public:
  InputPacker(const ConvPlan& plan, const conv::Task& task);

  // These input channels of a group.
  void pack(std::int64_t group, conv::Range inputs, float* packed) const;

 private:
  static constexpr std::int64_t kMostSubplanes = 32;

  bool plan_shuffles();
  void shuffle(const Shuffles& copy, const float* input, std::int64_t channels, float* subplane) const;

  const ConvPlan& plan_;
  const conv::Task& task_;
  ShuffleTable table_;
  Shuffles subplanes_[kMostSubplanes];
  bool shuffles_;
};

// Packs plain weights as `[k, panel_width]`. `tap_orders` is read only if they are transposed.
void pack_panel(const WeightMatrix& weights, const conv::PanelBlock& block, const conv::TapOrder* tap_orders,
                float* panel);

SAMEBITS_TARGET_END
