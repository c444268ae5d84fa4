#pragma once

// The copies that the micro-kernels read: the packed input, and a panel of the weights.

#include "fast/conv/task.hpp"
#include "fast/simd/target.hpp"

SAMEBITS_TARGET_BEGIN

// Sets the packed input to +0.0 if the task reads any padding. Packing then leaves the padding as it is.
void clear_padding(const ConvPlan& plan, const conv::Task& task, float* packed);

// Packs these input channels of a group.
void pack_input(const ConvPlan& plan, const conv::Task& task, std::int64_t group, conv::Range inputs, float* packed);

// Packs plain weights as `[k, panel_width]`. `tap_orders` is read only if they are transposed.
void pack_panel(const WeightMatrix& weights, const conv::PanelBlock& block, const conv::TapOrder* tap_orders,
                float* panel);

SAMEBITS_TARGET_END
