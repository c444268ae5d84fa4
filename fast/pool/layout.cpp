#include "fast/pool/layout.hpp"

#include "fast/runtime/loop_nest.hpp"
#include "fast/runtime/validate.hpp"

namespace samebits {
namespace fast::pool {
namespace {

char* bytes_of(const void* data) { return static_cast<char*>(const_cast<void*>(data)); }

// Calls `visit(band, rows)` with each band's rows within its image. Refuses bands that do not add up to the images.
// Stands for: tensor_window.band_shape, tensor_window.band_geometry
template <class RowsOf, class Visit>
void walk_bands(const char* name, const Shape& shape, std::size_t bands, const RowsOf& rows_of, const Visit& visit) {
  if (shape.size() != 3 && shape.size() != 4) {
    refuse(ErrorCode::invalid_argument, name, " has shape ", shape, "; a tensor in bands has 3 or 4 axes");
  }
  const std::int64_t height = shape[shape.size() - 2];
  const std::int64_t needed = (shape.size() == 4 ? shape[0] : 1) * height;
  std::int64_t total = 0;
  std::int64_t row = 0;
  for (std::size_t band = 0; band < bands; ++band) {
    const std::int64_t rows = rows_of(band);
    const std::int64_t left = total < needed ? height - row : 0;
    if (rows < 0 || rows > left) {
      refuse(rows < 0 ? ErrorCode::invalid_argument : ErrorCode::shape_mismatch, name, " band ", band, " has ", rows,
             " rows; it must have from 0 to the ", left, " that are left of its image in shape ", shape);
    }
    visit(band, Range{row, row + rows});
    total += rows;
    row = rows == left ? 0 : row + rows;
  }
  if (total != needed) {
    refuse(ErrorCode::shape_mismatch, name, " has ", total, " rows in its bands; shape ", shape, " needs ", needed);
  }
}

Layout checked_layout(const char* name, const detail::PoolOperand& operand, std::int64_t planes) {
  const Shape& shape = operand.shape;
  Layout layout;
  layout.height = shape[shape.size() - 2];
  layout.row_bytes = shape[shape.size() - 1] * operand.element_bytes;
  layout.channels = planes;
  const bool has_cells = planes > 0 && layout.height > 0 && layout.row_bytes > 0;
  if (operand.band_at == nullptr) {
    layout.data = bytes_of(operand.data);
    if (has_cells && layout.data == nullptr) {
      refuse(ErrorCode::invalid_argument, name, " is a null pointer; its shape ", shape, " needs memory");
    }
    return layout;
  }
  const auto rows_of = [&](std::size_t band) { return operand.band_at(operand.data, band).rows; };
  layout.bands.reserve(operand.band_count);
  walk_bands(name, shape, operand.band_count, rows_of, [&](std::size_t band, Range rows) {
    if (!has_cells || rows.size() == 0) return;
    char* const data = bytes_of(operand.band_at(operand.data, band).data);
    if (data == nullptr) {
      refuse(ErrorCode::invalid_argument, name, " band ", band, " is a null pointer; its ", rows.size(),
             " rows need memory");
    }
    if (rows.begin == 0) layout.first_band.push_back(layout.bands.size());
    layout.bands.push_back({data, rows});
  });
  layout.first_band.push_back(layout.bands.size());
  if (has_cells) layout.channels = shape[shape.size() - 3];
  return layout;
}

Region region_of(const char* name, const Layout& layout, const char* data, std::int64_t rows) {
  const auto begin = reinterpret_cast<std::uintptr_t>(data);
  return {name, begin, begin + static_cast<std::uintptr_t>(layout.channels * rows * layout.row_bytes)};
}

// Of an operand that is not in bands.
Region region_of(const char* name, const Layout& layout, const detail::PoolOperand& operand) {
  if (operand.strides.empty()) return region_of(name, layout, layout.data, layout.height);
  return strided_region(name, reinterpret_cast<std::uintptr_t>(layout.data), operand.shape, operand.strides,
                        operand.element_bytes);
}

void require_apart(const Region& output, const Region& other) {
  const std::uintptr_t begin = std::max(output.begin, other.begin);
  const std::uintptr_t end = std::min(output.end, other.end);
  if (begin < end) {
    refuse(ErrorCode::overlap, output.name, " overlaps ", other.name, " by ", end - begin,
           " bytes; an output needs memory of its own");
  }
}

std::vector<Region> regions_of(const char* name, const Layout& layout, const detail::PoolOperand& operand) {
  if (!layout.is_banded()) return {region_of(name, layout, operand)};
  std::vector<Region> regions;
  regions.reserve(layout.bands.size());
  for (const PlacedBand& band : layout.bands) regions.push_back(region_of(name, layout, band.data, band.rows.size()));
  return regions;
}

// Input bands may share memory with each other.
void require_bands_apart(std::vector<Region> outputs, const std::vector<Region>& inputs) {
  std::sort(outputs.begin(), outputs.end(), [](const Region& a, const Region& b) { return a.begin < b.begin; });
  for (std::size_t at = 1; at < outputs.size(); ++at) {
    require_apart(outputs[at - 1], {"another of its bands", outputs[at].begin, outputs[at].end});
  }
  for (const Region& input : inputs) {
    const auto next = std::partition_point(outputs.begin(), outputs.end(),
                                           [&](const Region& output) { return output.end <= input.begin; });
    if (next != outputs.end()) require_apart(*next, input);
  }
}

}  // namespace

// Stands for: tensor_window.band_count
Layouts checked_layouts(const detail::PoolOperand& input, const detail::PoolOperand& output, const Geometry& geometry) {
  const Shape expected = pooled_shape(input.shape, geometry);
  if (output.shape != expected) {
    refuse(ErrorCode::shape_mismatch, "output has shape ", output.shape, "; the result has shape ", expected);
  }
  if (!output.strides.empty()) {
    refuse(ErrorCode::invalid_argument, "output has strides ", output.strides, "; an output must be contiguous");
  }
  Layouts layouts{checked_layout("input", input, geometry.planes), checked_layout("output", output, geometry.planes)};
  if (layouts.input.is_banded() || layouts.output.is_banded()) {
    require_bands_apart(regions_of("output", layouts.output, output), regions_of("input", layouts.input, input));
  } else {
    require_apart(region_of("output", layouts.output, output), region_of("input", layouts.input, input));
  }
  return layouts;
}

std::optional<Layout> layout_as_bands(const ConstView& view, std::int64_t least_floats) {
  const Shape& shape = view.shape();
  const Strides strides = view.strides();
  LoopNest groups;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) groups.append({shape[axis], strides[axis]});
  const Loop group = groups.take_innermost();
  const std::int64_t height = shape[shape.size() - 2];
  const std::int64_t width = shape[shape.size() - 1];
  if (group.stride != 1 || group.extent < std::max(height * width, least_floats)) return std::nullopt;
  Layout layout;
  layout.channels = group.extent / (height * width);
  layout.height = height;
  layout.row_bytes = width * std::int64_t{sizeof(float)};
  layout.bands.resize(groups.steps());
  layout.first_band.resize(groups.steps() + 1);
  for (std::size_t image = 0; image < layout.bands.size(); ++image) {
    layout.bands[image] = {bytes_of(view.data() + groups.offset_at(image)), {0, height}};
    layout.first_band[image + 1] = image + 1;
  }
  return layout;
}

}  // namespace fast::pool

std::vector<std::int64_t> pool2d_band_rows(const Shape& input, std::span<const std::int64_t> band_rows,
                                           const PoolWindow& window) {
  using namespace fast;
  const pool::Axis axis = pool::checked_geometry(input, window).rows;
  if (axis.extent == 0) refuse(ErrorCode::invalid_argument, "input has shape ", input, "; it has no rows to follow");
  std::vector<std::int64_t> output_rows;
  pool::walk_bands(
      "input", input, band_rows.size(), [&](std::size_t band) { return band_rows[band]; },
      [&](std::size_t, pool::Range rows) {
        output_rows.push_back(index::band_output_rows(axis, axis.windows, rows).size());
      });
  return output_rows;
}

}  // namespace samebits
