#include <bit>

#include "fast/pool/layout.hpp"
#include "fast/pool/tiling.hpp"
#include "fast/runtime/call.hpp"
#include "fast/runtime/loop_nest.hpp"
#include "samebits/generic_pool.hpp"

// The part of the generic pooling that does not depend on the element type: checks, tiles, threads, bands
// and strides.
namespace samebits::detail {
namespace {

using namespace fast;
using namespace fast::pool;

// The ring stays in a second-level cache. A window taller than the ring folds some lines more than once.
constexpr Tunable kRingBytes{"pool.generic_ring_bytes", 256 << 10, 64};
constexpr Tunable kMostRingLines{"pool.generic_ring_lines", 4096, 2};
constexpr double kTapNanoseconds = 0.5;

Geometry checked_generic_geometry(const Shape& input, const PoolWindow& window) {
  const Geometry geometry = checked_geometry(input, window);
  for (const auto& [name, axis] : {std::pair("height", geometry.rows), std::pair("width", geometry.columns)}) {
    if (axis.kernel - axis.extent > kMaxPool2dOverhang) {
      refuse(ErrorCode::limit_exceeded, "kernel ", name, " is ", axis.kernel, "; pool2d folds every cell of padding, ",
             "so it may exceed the input's ", name, " of ", axis.extent, " by at most ", kMaxPool2dOverhang);
    }
  }
  return geometry;
}

PoolTileAxis tile_axis(const Axis& axis, const Range& windows) {
  return {axis.extent, axis.kernel, axis.stride, axis.dilation, axis.coordinate(windows.begin), windows.size()};
}

// Where the rows of a strided input lie, in elements.
struct StridedPlanes {
  explicit StridedPlanes(const PoolOperand& input) {
    const std::size_t leading = input.shape.size() - 2;
    for (std::size_t axis = 0; axis < leading; ++axis) planes.append({input.shape[axis], input.strides[axis]});
    row_stride = input.strides[leading];
    column_stride = input.strides[leading + 1];
  }

  LoopNest planes;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

class PlacedTile final : public PoolTile {
 public:
  PlacedTile(const Geometry& geometry, const Layouts& layouts, const std::optional<StridedPlanes>& strided,
             const Tile& tile, std::int64_t element_bytes)
      : tile_(tile),
        element_bytes_(element_bytes),
        strided_(strided),
        first_element_(layouts.input.data),
        input_(layouts.input, tile.planes.begin),
        output_(layouts.output, tile.planes.begin) {
    rows = tile_axis(geometry.rows, tile.rows);
    columns = tile_axis(geometry.columns, tile.columns);
    if (strided) cell_step = strided->column_stride;
    const Range inner = index::clipped(index::inner_windows(geometry.columns, geometry.columns.windows), tile.columns);
    inner_begin = inner.begin - tile.columns.begin;
    inner_end = inner.end - tile.columns.begin;
  }

  bool next_plane() override {
    if (tile_.planes.size() == 0) return false;
    input_.move_to(tile_.planes.begin);
    output_.move_to(tile_.planes.begin);
    if (strided_) plane_offset_ = strided_->planes.offset_at(tile_.planes.begin);
    ++tile_.planes.begin;
    return true;
  }
  const void* input_row(std::int64_t row) override {
    return strided_ ? first_element_ + (plane_offset_ + row * strided_->row_stride) * element_bytes_ : input_[row];
  }
  void* output_row(std::int64_t row) override {
    return output_[tile_.rows.begin + row] + tile_.columns.begin * element_bytes_;
  }

 private:
  Tile tile_;
  std::int64_t element_bytes_;
  const std::optional<StridedPlanes>& strided_;
  const char* first_element_;
  std::int64_t plane_offset_ = 0;
  PlaneRows<const char> input_;
  PlaneRows<char> output_;
};

// The ring stands for the middle tensor.
// Stands for: tensor_window.middle_shape, tensor_window.pool_middle
std::int64_t ring_lines_for(const Call& call, const Axis& rows) {
  if (rows.windows == 1 || rows.span() <= rows.stride) return 1;
  const std::int64_t shared = std::min({rows.span(), rows.extent, call.size(kMostRingLines)});
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(shared)));
}

}  // namespace

Shape generic_pool_shape(const Shape& input, const PoolWindow& window) {
  return pooled_shape(input, checked_generic_geometry(input, window));
}

// Stands for: tensor_window.pool_status, tensor_window.band_status, tensor_window.pooled
void for_each_pool_tile(const PoolOperand& input, const PoolWindow& window, const PoolOperand& output,
                        const Options& options, const std::function<void(PoolTile&)>& task) {
  with_call(options, [&](const Call& call) {
    const Geometry geometry = checked_generic_geometry(input.shape, window);
    const Layouts layouts = checked_layouts(input, output, geometry);
    if (geometry.planes == 0) return;
    std::optional<StridedPlanes> strided;
    if (!input.strides.empty()) strided.emplace(input);
    const std::int64_t ring_lines = ring_lines_for(call, geometry.rows);
    const Split split = split_for(call, sweep_nanoseconds(geometry, kTapNanoseconds));
    const Tiling tiling =
        tile_for(outputs_of(geometry), split, call.size(kRingBytes) / (ring_lines * input.element_bytes));
    call.parallel_for({tiling.tasks(), split.workers}, [&](std::int64_t number, float*) {
      PlacedTile tile(geometry, layouts, strided, tiling.tile(number), input.element_bytes);
      tile.ring_lines = ring_lines;
      task(tile);
    });
  });
}

}  // namespace samebits::detail
