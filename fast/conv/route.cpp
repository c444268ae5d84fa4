#include "fast/conv/route.hpp"

#include <algorithm>
#include <cmath>

#include "fast/conv/indirection.hpp"
#include "fast/runtime/call.hpp"

// The costs are cycles, fitted to timings on Zen 4. The unit is one k of one cell for 16 outputs: two multiplications
// and two additions of 8 lanes.
namespace samebits::fast::conv {
namespace {

// The extents of one image's work.
struct Extents {
  double rows;
  double columns;
  double phases;
  double halo;         // Entries of a subplane's row past its cells.
  double copied_rows;  // Into the packed input, for one channel.
  double input_cells;
  double column_phases;
  double formed;  // The share of the products that border regions do not leave out.

  double cells() const { return rows * columns; }
  double outputs() const { return cells() * phases; }
};

Extents extents_of(const ConvGeometry& geometry, const WeightMatrix& weights) {
  const bool transposed = weights.transposed;
  const AxisTaps row_taps(geometry.rows, transposed, false);
  const AxisTaps column_taps(geometry.columns, transposed, false);
  const AxisPlan rows = row_taps.uncut();
  const AxisPlan columns = column_taps.uncut();
  const std::int64_t subplanes = column_taps.subplanes_for(columns.cells.count);
  double formed = 1;
  if (can_have_regions(weights)) {
    formed = share_inside(row_taps.segments(rows), row_taps.kernel());
    // Otherwise the columns at the sides have too few cells for regions of their own.
    if (geometry.images * std::max<std::int64_t>(rows.cells.count - 2 * (row_taps.kernel() - 1), 1) >=
        kFewestRegionCells) {
      formed *= share_inside(column_taps.segments(columns), column_taps.kernel());
    }
  }
  return {double(rows.cells.count),
          double(columns.cells.count),
          double(rows.phases.count) * double(columns.phases.count),
          double(column_taps.entries_for(columns.cells.count)) / double(subplanes) - double(columns.cells.count),
          double(row_taps.entries_for(rows.cells.count)) * double(subplanes),
          double(rows.input_extent) * double(columns.input_extent),
          double(columns.phases.count),
          formed};
}

double copy_cycles(const Extents& image, const WeightMatrix& weights) {
  return double(weights.inputs) * (image.cells() == 1 ? 0.25 : image.copied_rows * (3 + image.columns / 6));
}

// Where fused broadcasts are shared, a bundle of panels takes half the time, and so does the direct route (Ice Lake).
double packed_cycles(const Extents& image, const WeightMatrix& weights, bool shares) {
  const std::int64_t rest = weights.outputs % kPanelChannels;
  const std::int64_t whole_panels = weights.outputs / kPanelChannels;
  const double panels = double(whole_panels) + (rest == 0 ? 0 : rest <= 8 ? 0.65 : 1);
  const std::int64_t pairs = shares ? whole_panels / 2 : 0;
  const double steps = shares ? std::ceil(panels) - double(pairs) : panels;
  const double depth = double(weights.inputs * weights.taps);
  const double formed = regions_pay(image.formed, weights.outputs) ? image.formed : 1;
  return copy_cycles(image, weights) + steps * 1.2 * depth * image.cells() * formed + panels * 8 * image.outputs();
}

double direct_cycles(const Extents& image, const WeightMatrix& weights, bool shares) {
  // The last few vectors wait for their own additions.
  const double vectors = std::ceil((image.rows * (image.columns + image.halo) - image.halo) / 8) + (shares ? 3 : 1);
  const double depth = double(weights.inputs * weights.taps);
  const double cell_cycles = image.column_phases > 2 ? 2 : 0.25;  // Only two phases are interleaved in vectors.
  const double writing = image.phases * (image.rows * (3 + image.columns * cell_cycles) + 20);
  return 150 + copy_cycles(image, weights) +
         double(weights.outputs) * ((shares ? 0.38 : 0.75) * depth * vectors + writing);
}

double depthwise_cycles(const Extents& image, const WeightMatrix& weights) {
  const double panels = double(index::ceil_div(weights.groups, kPanelChannels)) / double(weights.groups);
  return panels * (5 * image.input_cells + 1.6 * double(weights.taps) * image.cells() + 8 * image.outputs());
}

// Its one subplane has no gaps, so the windows must not have long ones.
bool suits_depthwise(const ConvGeometry& geometry) {
  const auto compact = [](const ConvAxis& axis) { return axis.stride <= 4 && axis.dilation * (axis.kernel - 1) < 64; };
  return geometry.group_inputs == 1 && geometry.group_outputs == 1 && geometry.groups >= 8 && compact(geometry.rows) &&
         compact(geometry.columns);
}

}  // namespace

// Stands for: kernel_shape.supports_packed
RouteChoice choose_route(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights) {
  const auto images = double(geometry.images);
  const auto floats = double(weights.packed_floats());
  const Extents image = extents_of(geometry, weights);
  const bool shares = call.shares_broadcasts() && call.fused() == Fused::yes;
  RouteChoice best{Route::direct, direct_cycles(image, weights, shares)};
  const auto consider = [&](Route route, double cycles) {
    if (geometry.packed_admitted && cycles < best.cycles) best = {route, cycles};
  };
  consider(Route::packed, packed_cycles(image, weights, shares));
  if (suits_depthwise(geometry)) consider(Route::depthwise, depthwise_cycles(image, weights));
  return {best.route, best.cycles * images * double(weights.groups) + floats * (weights.packed ? 3 : 7) / 16};
}

}  // namespace samebits::fast::conv
