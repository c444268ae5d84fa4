#include "fast/permute/contiguous.hpp"
#include "fast/pool/geometry.hpp"
#include "fast/spatial/plan.hpp"
#include "samebits/arithmetic.hpp"
#include "samebits/spatial.hpp"

namespace samebits {
namespace {

using namespace fast;

constexpr Tunable kTaskWindows{"resample.task_windows", 1024, 1};

// A checked pooling, with three axes whatever its rank.
struct Pooling {
  Pooling(const Shape& input, const PoolSpecNd& given) : spec(given) {
    count_elements("input", input);
    if (input.size() < spec.rank) {
      refuse(ErrorCode::invalid_argument, "input has shape ", input, "; this pooling needs at least ", spec.rank,
             " axes");
    }
    extents = last_extents(input, spec.rank);
    if (spec.output_size) {
      counts = per_axis("output_size", *spec.output_size, spec.rank, 1);
      for (const std::int64_t extent : extents) require_range("an extent of the input", extent, 1, kMaxWindowValue);
      for (const std::int64_t count : counts) require_range("output_size", count, 1, kMaxWindowValue);
    } else {
      check_windows();
    }
    shape = with_last_extents(input, spec.rank, counts);
    for (std::size_t axis = 0; axis + spec.rank < input.size(); ++axis) planes *= input[axis];
  }

  void check_windows() {
    const PerAxis kernel = per_axis("kernel_size", spec.kernel, spec.rank, 1);
    const PerAxis stride = spec.stride.empty() ? kernel : per_axis("stride", spec.stride, spec.rank, 1);
    const PerAxis padding = per_axis("padding", spec.padding, spec.rank, 0),
                  dilation = per_axis("dilation", spec.dilation, spec.rank, 1);
    plane_window = {{kernel[1], kernel[2]},
                    Size2(stride[1], stride[2]),
                    {padding[1], padding[2]},
                    {dilation[1], dilation[2]},
                    spec.ceil_mode};
    const pool::Geometry plane = pool::checked_geometry({extents[1], extents[2]}, plane_window);
    axes = {
        pool::checked_depth({extents[0], kernel[0], stride[0], dilation[0], padding[0], padding[0]}, spec.ceil_mode),
        plane.rows, plane.columns};
    counts = {axes[0].windows, axes[1].windows, axes[2].windows};
  }

  // The 2-D kernels take a row as a plane of one.
  bool is_of_rows() const { return spec.rank == 1 && !spec.output_size; }

  std::array<AxisWindows, 3> windows(TapFold fold) const {
    std::array<AxisWindows, 3> all;
    for (std::size_t number = 3 - spec.rank; number < 3; ++number) {
      AxisWindows& axis = all[number];
      axis.fold = fold;
      axis.extent = extents[number];
      axis.step = spec.output_size ? 1 : axes[number].dilation;
      for (std::int64_t window = 0; window < counts[number]; ++window) {
        if (spec.output_size) {
          const std::int64_t first = window * axis.extent / counts[number];
          axis.windows.push_back({first, index::ceil_div((window + 1) * axis.extent, counts[number]) - first});
        } else {
          const pool::Range taps = axes[number].taps(window);
          axis.windows.push_back({axes[number].coordinate(window, taps.begin), taps.size()});
        }
        axis.most_taps = std::max(axis.most_taps, axis.windows.back().count);
      }
    }
    return all;
  }

  // Calls `visit(place, window, taps)` for these windows of a plane, in row-major order.
  template <class Visit>
  void for_each_window(const std::array<AxisWindows, 3>& all, pool::Range places, const Visit& visit) const {
    for (std::int64_t place = places.begin; place < places.end; ++place) {
      const PerAxis window{place / counts[2] / counts[1], place / counts[2] % counts[1], place % counts[2]};
      std::array<AxisWindows::Taps, 3> taps;
      for (int axis = 0; axis < 3; ++axis)
        taps[axis] = all[axis].windows.empty() ? AxisWindows::Taps{0, 1} : all[axis].windows[window[axis]];
      visit(place, window, taps);
    }
  }

  std::int64_t plane_windows() const { return counts[0] * counts[1] * counts[2]; }

  const PoolSpecNd& spec;
  PerAxis extents, counts;
  std::array<pool::Axis, 3> axes;  // These two are not set for an adaptive pooling.
  PoolWindow plane_window;
  Shape shape;
  std::int64_t planes = 1;
};

// An average of no cells is +0.0.
Tensor divisors_of(const Pooling& pooling, const std::array<AxisWindows, 3>& all) {
  Tensor divisors = Tensor::uninitialized({pooling.plane_windows()});
  pooling.for_each_window(all, {0, divisors.size()}, [&](std::int64_t place, const PerAxis& window, const auto& taps) {
    double count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      count *= double(pooling.spec.output_size ? taps[axis].count
                                               : pooling.axes[axis].counted_taps(window[axis], pooling.spec.divisor));
    }
    divisors.data()[place] = to_float(std::max(count, 1.0));
  });
  return divisors;
}

// The first cell of the window that equals its maximum, or its last NaN. It is -1 in a window of only padding.
std::int64_t place_of(float maximum, const float* plane, const std::array<AxisWindows, 3>& all,
                      const std::array<AxisWindows::Taps, 3>& taps) {
  std::int64_t found = -1;
  for (std::int64_t z = 0; z < taps[0].count; ++z) {
    for (std::int64_t y = 0; y < taps[1].count; ++y) {
      const std::int64_t row = (all[0].cell(taps[0], z) * all[1].extent + all[1].cell(taps[1], y)) * all[2].extent;
      for (std::int64_t x = 0; x < taps[2].count; ++x) {
        const std::int64_t cell = row + taps[2].first + x * all[2].step;
        if (is_equal(plane[cell], maximum)) return cell;
        if (is_nan(plane[cell])) found = cell;
      }
    }
  }
  return found;
}

void locate_maxima(const Call& call, const Pooling& pooling, const std::array<AxisWindows, 3>& all, const float* input,
                   const float* maxima, std::int64_t* indices) {
  const std::int64_t windows = pooling.plane_windows(),
                     cells = pooling.extents[0] * pooling.extents[1] * pooling.extents[2];
  Cut places{windows};
  places.limit(call.size(kTaskWindows));
  call.parallel_for({pooling.planes * places.pieces, call.workers_for(pooling.planes * (cells + 10 * windows))},
                    [&](std::int64_t task, float* /*scratch*/) {
                      const pool::Range some = places.take(task);
                      const std::int64_t plane = task;
                      pooling.for_each_window(
                          all, some, [&](std::int64_t place, const PerAxis& /*window*/, const auto& taps) {
                            indices[plane * windows + place] =
                                place_of(maxima[plane * windows + place], input + plane * cells, all, taps);
                          });
                    });
}

}  // namespace

Shape pool_nd_shape(const Shape& input, const PoolSpecNd& spec) { return Pooling(input, spec).shape; }

void avg_pool_nd(const ConstView& input, const PoolSpecNd& spec, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Pooling pooling(input.shape(), spec);
    checked_output("output", output, pooling.shape, {checked_input("input", input)});
    if (output.size() == 0) return;
    if (pooling.is_of_rows())
      return avg_pool2d(as_one_row(input), {pooling.plane_window, spec.divisor}, as_one_row(output), options);
    const auto all = pooling.windows(TapFold::sum);
    Tensor sums = Tensor::uninitialized({pooling.planes, pooling.plane_windows()});
    resample(call, Contiguous(call, input).data(), pooling.planes, all, sums.data());
    div(sums, divisors_of(pooling, all), View(output.data(), sums.shape()), options);
  });
}

void max_pool_nd(const ConstView& input, const PoolSpecNd& spec, const View& output,
                 const std::optional<IndexView>& indices, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Pooling pooling(input.shape(), spec);
    const Region source = checked_input("input", input),
                 maxima = checked_output("output", output, pooling.shape, {source});
    if (indices) checked_output("indices", *indices, pooling.shape, {source, maxima});
    if (output.size() == 0) return;
    if (pooling.is_of_rows()) {
      if (!indices) return max_pool2d(as_one_row(input), {pooling.plane_window}, as_one_row(output), options);
      return max_pool2d_with_indices(as_one_row(input), {pooling.plane_window}, as_one_row(output),
                                     as_one_row(*indices), options);
    }
    const auto all = pooling.windows(TapFold::maximum);
    const Contiguous dense(call, input);
    resample(call, dense.data(), pooling.planes, all, output.data());
    if (indices) locate_maxima(call, pooling, all, dense.data(), output.data(), indices->data());
  });
}

Tensor avg_pool_nd(const ConstView& input, const PoolSpecNd& spec, const Options& options) {
  return new_result(pool_nd_shape(input.shape(), spec),
                    [&](const View& output) { avg_pool_nd(input, spec, output, options); });
}
Tensor max_pool_nd(const ConstView& input, const PoolSpecNd& spec, const Options& options) {
  return new_result(pool_nd_shape(input.shape(), spec),
                    [&](const View& output) { max_pool_nd(input, spec, output, std::nullopt, options); });
}

}  // namespace samebits
