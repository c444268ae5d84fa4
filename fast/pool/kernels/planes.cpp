// Pooling under any window, with lanes across planes, or across stretches of one plane's rows where planes are few.
//
// Each input row is transposed into a padded row of vectors. Every cell is then a whole vector, so stride, dilation
// and narrow planes cost nothing more. The row is folded left to right into a ring of lines, and the lines top to
// bottom, which is the reference's order in each lane. The results are transposed back.

#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>

#include "fast/pool/kernels/transposed.hpp"
#include "fast/pool/workspace.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Lane `j` takes the plane `plane(j)`, and there the `rows` output rows from `first_row(j)`.
struct LanePlaces {
  Tile tile;
  std::int64_t rows;

  bool are_stretches() const { return rows < tile.rows.size(); }
  std::int64_t plane(int lane) const { return std::min(tile.planes.begin + lane, tile.planes.end - 1); }
  std::int64_t first_row(int lane) const {
    return tile.rows.begin + index::stepped_back(tile.rows.size(), rows, lane * rows);
  }
};

// The processor follows longer streams by itself.
constexpr std::int64_t kMostPrefetchedFloats = 4096;

// One row for each lane. Row numbers are those of lane 0; a lane that starts `n` outputs lower is `n * step` rows
// lower.
template <class Element>
class LaneRows {
 public:
  LaneRows(const Layout& layout, std::int64_t plane, std::int64_t step, Element* padding)
      : plane_(layout, plane),
        height_(layout.height),
        width_(layout.row_bytes / std::int64_t{sizeof(Element)}),
        step_(step),
        padding_(padding) {}

  void forget() { valid_ = {0, 0}; }
  Element* const* starts() const { return starts_; }

  // How far the row is past `starts()`, which are at `column`.
  SAMEBITS_INLINE std::int64_t offset_of(const LanePlaces& places, std::int64_t row, std::int64_t column) {
    if (row < valid_.begin || row >= valid_.end) seek(places, row, column);
    return (row - valid_.begin) * width_;
  }

  // What to prefetch while working at `offset`: the next planes from end to end, at the pace at which these are used.
  SAMEBITS_INLINE const float* upcoming(std::int64_t offset) const {
    return address_past(upcoming_, offset * kLanes * pace_);
  }
  // 1, or 0 if prefetching should stand still.
  std::int64_t pace() const { return pace_; }

 private:
  void seek(const LanePlaces& places, std::int64_t row, std::int64_t column) {
    PlaneRows<Element> plane = plane_;
    std::int64_t following = height_;
    for (int lane = 0; lane < kLanes; ++lane) {
      const std::int64_t own = row + (places.first_row(lane) - places.tile.rows.begin) * step_;
      if (own < 0 || own >= height_) {
        starts_[lane] = padding_;
        following = 1;
      } else {
        plane.move_to(places.plane(lane));
        starts_[lane] = plane[own] + column;
        following = std::min(following, plane.band().end - own);
      }
    }
    const std::int64_t band_floats = plane.band().size() * width_;
    pace_ = band_floats <= kMostPrefetchedFloats && !places.are_stretches() ? 1 : 0;
    upcoming_ = address_past(starts_[0], pace_ * kLanes * band_floats);
    plane_ = plane;
    valid_ = {row, row + following};
  }

  PlaneRows<Element> plane_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t step_;
  Element* padding_;
  Element* starts_[kLanes];
  Range valid_{0, 0};
  const float* upcoming_ = nullptr;
  std::int64_t pace_ = 0;
};

// Eight sums at once hide the time that an addition takes. The rarer folds make do with four.
template <class F>
constexpr int kGroupOf = F::kAverages || F::kTrustsNoNan ? 8 : 4;

// The maxima of kSize windows that each start one cell after the last, with `kernel >= kSize`. Each is a tail of the
// first `kernel` cells joined to a head of the rest, so the cost hardly grows with the kernel.
template <int kSize>
SAMEBITS_INLINE void slide_maxima(const Floats* cells, std::int64_t kernel, Floats* maxima) {
  Floats tail = cells[kernel - 1];
  for (std::int64_t at = kernel - 2; at >= kSize - 1; --at) tail = QuickMaximum::next(cells[at], tail);
  maxima[kSize - 1] = tail;
  SAMEBITS_UNROLL for (int at = kSize - 2; at >= 0; --at) maxima[at] = QuickMaximum::next(cells[at], maxima[at + 1]);
  Floats head{};
  SAMEBITS_UNROLL for (int at = 1; at < kSize; ++at) {
    head = at == 1 ? cells[kernel] : QuickMaximum::next(head, cells[kernel + at - 1]);
    maxima[at] = QuickMaximum::next(maxima[at], head);
  }
}

class PlaneFolder {
 public:
  PlaneFolder(const PoolRingPlan& plan, const Tile& tile, float* scratch)
      : plan_(plan),
        space_(plan, kLanes, scratch),
        spanned_(index::cells_spanned(plan.geometry.columns, tile.columns)),
        inside_(index::clipped(spanned_, {0, plan.geometry.columns.extent})),
        input_(plan.layouts.input, tile.planes.begin, plan.geometry.rows.stride, space_.padding_row),
        output_(plan.layouts.output, tile.planes.begin, 1, nullptr) {
    std::fill_n(space_.packed, spanned_.size() * kLanes, pad_of(plan.fold));
    std::fill_n(space_.padding_row, inside_.size(), pad_of(plan.fold));
    if (plan.fold.average) {
      list_count_factors(plan.geometry.columns, tile.columns, plan.fold.divisor, space_.column_factors);
    }
  }

  void take(const LanePlaces& places) {
    places_ = places;
    input_.forget();
    output_.forget();
    fold_part(plan_, *this, met_nan_);
  }

  const Tile& tile() const { return places_.tile; }

  template <class F>
  [[gnu::noinline]] NanFlags fold() {
    using State = typename F::State;
    const Axis axis = plan_.geometry.rows;
    const std::int64_t slots = plan_.ring_lines;
    const std::int64_t count = places_.tile.columns.size();
    std::int64_t* const row_in_slot = space_.row_in_slot;
    const auto** const lines = reinterpret_cast<const State**>(space_.lines);
    std::fill_n(row_in_slot, slots, std::numeric_limits<std::int64_t>::min());
    NanFlags flags;
    for (std::int64_t at = 0; at < places_.rows; ++at) {
      const std::int64_t window = places_.tile.rows.begin + at;
      Range taps = axis.taps(window);
      if (places_.are_stretches() || taps.size() == 0) taps = {0, axis.kernel};
      for (std::int64_t tap = taps.begin; tap < taps.end; ++tap) {
        const std::int64_t row = axis.coordinate(window, tap);
        const std::int64_t slot = plan_.shares_lines ? row & (slots - 1) : tap;
        State* const line = reinterpret_cast<State*>(space_.ring) + slot * count;
        if (std::exchange(row_in_slot[slot], row) != row) {
          pack<F::kMissesNan>(row, flags);
          fold_line<F>(row, line);
        }
        lines[tap - taps.begin] = line;
      }
      fold_lines<F>(at, lines, taps.size(), flags);
    }
    return flags;
  }

 private:
  template <bool kWatch>
  SAMEBITS_INLINE void pack(std::int64_t row, NanFlags& flags) {
    if (inside_.size() == 0) return;
    const std::int64_t offset = input_.offset_of(places_, row, inside_.begin);
    const float* rows[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) rows[lane] = input_.starts()[lane] + offset;
    const StridedOutputRows packed{space_.packed + (inside_.begin - spanned_.begin) * kLanes, kLanes};
    const Floats sum = pack_cells(rows, inside_.size(), packed, flags.sum, input_.upcoming(offset), input_.pace());
    if constexpr (kWatch) flags.sum = sum;
  }

  template <class F>
  SAMEBITS_INLINE void fold_line(std::int64_t row, typename F::State* line) const {
    const Axis axis = plan_.geometry.columns;
    const auto* const packed = reinterpret_cast<const Floats*>(space_.packed);
    Ints first{};
    if constexpr (F::kLocates) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const std::int64_t own = row + (places_.first_row(lane) - places_.tile.rows.begin) * plan_.geometry.rows.stride;
        first[lane] = static_cast<std::int32_t>(own * axis.extent + spanned_.begin);
      }
    }
    const std::int64_t count = places_.tile.columns.size();
    const auto fold_windows = [&](auto stride) SAMEBITS_INLINED {
      in_groups<kGroupOf<F>>(count, [&](std::int64_t at, auto group) SAMEBITS_INLINED {
        constexpr int kSize = decltype(group)::value;
        typename F::State states[kSize];
        const auto cell = [&](std::int64_t tap, int window) SAMEBITS_INLINED {
          const std::int64_t column = at * stride + tap * axis.dilation;
          return F::cell((packed + column)[window * stride], first + broadcast_int(column + window * stride));
        };
        bool slid = false;
        if constexpr (F::kTrustsNoNan && !std::is_integral_v<decltype(stride)>) {
          slid = axis.dilation == 1 && axis.kernel >= kSize;
          if (slid) slide_maxima<kSize>(packed + at, axis.kernel, states);
        }
        if (!slid) fold_items<F, kSize>(axis.kernel, cell, states);
        SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) line[at + window] = states[window];
      });
    };
    if constexpr (kGroupOf<F> == 8) {
      if (axis.stride == 1) return fold_windows(std::integral_constant<int, 1>());
    }
    fold_windows(axis.stride);
  }

  SAMEBITS_INLINE Floats row_factors(std::int64_t row) const {
    const Axis& axis = plan_.geometry.rows;
    Floats factors = broadcast(count_factor(axis, places_.tile.rows.begin + row, plan_.fold.divisor));
    for (int lane = 1; lane < kLanes && places_.are_stretches(); ++lane) {
      factors[lane] = count_factor(axis, places_.first_row(lane) + row, plan_.fold.divisor);
    }
    return factors;
  }

  template <class F>
  SAMEBITS_INLINE void fold_lines(std::int64_t row, const typename F::State* const* lines, std::int64_t line_count,
                                  NanFlags& flags) {
    const std::int64_t offset = output_.offset_of(places_, places_.tile.rows.begin + row, places_.tile.columns.begin);
    float* targets[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) targets[lane] = output_.starts()[lane];
    const Floats row_factor = F::kAverages ? row_factors(row) : Floats{};
    const float* const column_factors = space_.column_factors;
    const float* const upcoming = output_.upcoming(offset);
    const std::int64_t pace = output_.pace();
    in_groups<kGroupOf<F>>(places_.tile.columns.size(), [&](std::int64_t first, auto group) SAMEBITS_INLINED {
      constexpr int kSize = decltype(group)::value;
      constexpr int kColumns = std::min(kSize, 4);
      typename F::State states[kSize];
      const auto line = [&](std::int64_t tap, int window) SAMEBITS_INLINED { return (lines[tap] + first)[window]; };
      fold_items<F, kSize>(line_count, line, states);
      SAMEBITS_UNROLL for (int part = 0; part < kSize; part += 4) {
        const std::int64_t at = first + part;
        prefetch_floats<4 * kLanes>(upcoming, at * kLanes * pace);
        put_results<F, kColumns>(
            plan_, states + part,
            [&](int window) SAMEBITS_INLINED { return mul(row_factor, column_factors[at + window]); },
            [&](int lane) SAMEBITS_INLINED { return targets[lane] + (offset + at); }, flags);
      }
    });
  }

  const PoolRingPlan& plan_;
  const RingWorkspace space_;
  const Range spanned_;  // The columns of the packed row.
  const Range inside_;   // Those that are not padding.
  LaneRows<const float> input_;
  LaneRows<float> output_;
  LanePlaces places_{};
  bool met_nan_ = false;
};

}  // namespace

void pool_planes(const PoolRingPlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  const Axis& axis = plan.geometry.rows;
  PlaneFolder folder(plan, tile, scratch);
  const std::int64_t stretch = index::ceil_div<std::int64_t>(tile.rows.size(), kLanes);
  for (Range planes{0, tile.planes.begin}; planes.end < tile.planes.end;) {
    // Too few planes to fill the lanes go one by one, in stretches, if fewer rows are read that way.
    const std::int64_t left = std::min<std::int64_t>(tile.planes.end - planes.end, kLanes);
    const bool in_stretches = left < kLanes && left * index::cells_spanned(axis, {0, stretch}).size() <
                                                   index::cells_spanned(axis, tile.rows).size();
    planes = {planes.end, planes.end + (in_stretches ? 1 : left)};
    folder.take({{planes, tile.rows, tile.columns}, in_stretches ? stretch : tile.rows.size()});
  }
}

SAMEBITS_TARGET_END
