#include "fast/conv/route.hpp"

#include <algorithm>
#include <cmath>

#include "fast/conv/taps.hpp"

// The costs are cycles, fitted to timings on Zen 4. The unit is a term of one cell for 16 targets: two multiplications
// and two additions of 8 lanes.
namespace samebits::fast {
namespace {

// The extents of one image's work.
struct Extents {
  double rows;
  double columns;
  double phases;
  double halo;         // Entries of a sheet's row past its cells.
  double copied_rows;  // Into the sheets, for one channel.
  double source_cells;

  double cells() const { return rows * columns; }
  double targets() const { return cells() * phases; }
};

Extents extents_of(const ConvGeometry& geometry, bool transposed) {
  const AxisTaps row_taps(geometry.rows, transposed, false);
  const AxisTaps column_taps(geometry.columns, transposed, false);
  const AxisPlan rows = row_taps.uncut();
  const AxisPlan columns = column_taps.uncut();
  const std::int64_t sheets = column_taps.sheets_for(columns.cells.count);
  return {double(rows.cells.count),
          double(columns.cells.count),
          double(rows.phases.count) * double(columns.phases.count),
          double(column_taps.entries_for(columns.cells.count)) / double(sheets) - double(columns.cells.count),
          double(row_taps.entries_for(rows.cells.count)) * double(sheets),
          double(rows.source_extent) * double(columns.source_extent)};
}

double copy_cycles(const Extents& image, const Filters& filters) {
  return double(filters.sources) * (image.cells() == 1 ? 0.25 : image.copied_rows * (3 + image.columns / 6));
}

double packed_cycles(const Extents& image, const Filters& filters) {
  const std::int64_t rest = filters.targets % kPanelChannels;
  const std::int64_t whole_panels = filters.targets / kPanelChannels;
  const double panels = double(whole_panels) + (rest == 0 ? 0 : rest <= 8 ? 0.65 : 1);
  const double terms = double(filters.sources * filters.taps);
  return copy_cycles(image, filters) + panels * (1.2 * terms * image.cells() + 8 * image.targets());
}

double direct_cycles(const Extents& image, const Filters& filters) {
  const double vectors = std::ceil((image.rows * (image.columns + image.halo) - image.halo) / 8) + 1;
  const double terms = double(filters.sources * filters.taps);
  const double writing = image.phases * (image.rows * (3 + image.columns / 4) + 20);
  return 150 + copy_cycles(image, filters) + double(filters.targets) * (0.75 * terms * vectors + writing);
}

double depthwise_cycles(const Extents& image, const Filters& filters) {
  const double panels = double(index::ceil_div(filters.groups, kPanelChannels)) / double(filters.groups);
  return panels * (5 * image.source_cells + 1.6 * double(filters.taps) * image.cells() + 8 * image.targets());
}

// Its one sheet has no gaps, so the windows must not have long ones.
bool suits_depthwise(const ConvGeometry& geometry) {
  const auto compact = [](const ConvAxis& axis) { return axis.stride <= 4 && axis.dilation * (axis.kernel - 1) < 64; };
  return geometry.group_inputs == 1 && geometry.group_outputs == 1 && geometry.groups >= 8 && compact(geometry.rows) &&
         compact(geometry.columns);
}

bool suits_few_rows(const ConvGeometry& geometry, const Filters& filters) {
  const auto single = [](const ConvAxis& axis) { return axis.input + axis.pad_before + axis.pad_after == 1; };
  return single(geometry.rows) && single(geometry.columns) && geometry.images <= FewRowsJob::kMostRows &&
         filters.groups == 1 && !filters.packed && filters.targets >= kPanelChannels && filters.sources >= 4;
}

}  // namespace

// Stands for: kernel_shape.supports_packed
RouteChoice choose_route(const ConvGeometry& geometry, const Filters& filters) {
  const auto images = double(geometry.images);
  const auto weights = double(filters.floats());
  if (suits_few_rows(geometry, filters)) return {Route::few_rows, weights * (3 + images) / 16};
  const Extents image = extents_of(geometry, filters.transposed);
  RouteChoice best{Route::direct, direct_cycles(image, filters)};
  const auto consider = [&](Route route, double cycles) {
    if (geometry.packed_admitted && cycles < best.cycles) best = {route, cycles};
  };
  consider(Route::packed, packed_cycles(image, filters));
  if (suits_depthwise(geometry)) consider(Route::depthwise, depthwise_cycles(image, filters));
  return {best.route, best.cycles * images * double(filters.groups) + weights * (filters.packed ? 3 : 7) / 16};
}

}  // namespace samebits::fast
