#include "fast/matmul/plan.hpp"

#include <algorithm>
#include <utility>

#include "fast/chain/plan.hpp"

// The measurements are of one Zen 4 core.
namespace samebits::fast::matmul {
namespace {

using index::ceil_div;

// A K block of a panel of B stays in the second-level cache while all of a task's rows pass it.
constexpr Tunable kDepth{"matmul.depth", 512, 2};
// A task packs B once for all its rows, and reads a K block of them again for each panel. Narrow panels come with
// smaller caches, where half as many rows must do.
constexpr Tunable kTaskRows{"matmul.task_rows", 256, 7};
// Up to this many k, the order in which the output is written matters more than the cache that B is read from.
constexpr Tunable kShallowDepth{"matmul.shallow_depth", 48, 2};
// All of a task's panels stay in the second-level cache.
constexpr Tunable kShallowFloats{"matmul.shallow_floats", 32 << 10, 256};
// The sums of a task of few rows stay in the first-level cache, and so does B if it has few terms.
constexpr Tunable kFewRowSums{"matmul.few_row_sums", 4096, 64};

// So that a worker that is late or slow holds up the others for little time.
constexpr std::int64_t kTasksPerWorker = 4;
// With fewer rows in a task, packing B would take a tenth of its time.
constexpr std::int64_t kFewestTaskRows = 48;
// A call can be interrupted only between tasks.
constexpr double kLongestTaskNanoseconds = 1e8;
constexpr double kProductsPerNanosecondAndLane = 6;
constexpr double kFloatsPerNanosecond = 8;

// An Ice Lake core reads weights from memory a quarter faster with 128 than with a whole column, which suits Zen 4.
std::int64_t most_k_ahead(const Call& call) { return call.tunes_for_intel() ? 128 : kMaxElements; }

// A view's last two axes. One of fewer axes gets extents of 1 in front.
struct Layout {
  explicit Layout(const ConstView& view) : shape(view.shape()) { write_strides(view, strides); }

  // Counted from the last axis. An axis of extent 1 has the stride 0, so that it broadcasts.
  std::int64_t extent(std::size_t back) const { return back < shape.size() ? shape[shape.size() - 1 - back] : 1; }
  std::int64_t stride(std::size_t back) const { return extent(back) == 1 ? 0 : strides[shape.size() - 1 - back]; }

  const Shape& shape;
  std::int64_t strides[kMaxRank];
};

// Batch axes along which B stays and A's rows go on become more rows.
void add_batches(const Layout& left, const Layout* right, MatmulPlan& plan) {
  const std::size_t rank = std::max(left.shape.size(), right != nullptr ? right->shape.size() : 0);
  const auto b_stride = [&](std::size_t back) { return right != nullptr ? right->stride(back) : 0; };
  const auto extent = [&](std::size_t back) {
    return right != nullptr && left.extent(back) == 1 ? right->extent(back) : left.extent(back);
  };
  std::size_t first = 2;
  for (; first < rank && b_stride(first) == 0; ++first) {
    const Loop outer{extent(first), left.stride(first)}, rows{plan.m, plan.a.row_stride};
    if (!index::can_merge(outer, rows)) break;
    const Loop merged = index::merged(outer, rows);
    plan.m = merged.extent;
    plan.a.row_stride = merged.stride;
  }
  for (std::size_t back = rank; back-- > first;) {
    plan.a_batches.append({extent(back), left.stride(back)});
    plan.b_batches.append({extent(back), b_stride(back)});
    plan.batches.count *= extent(back);
  }
}

// Whether `a` times `b` suits the kernel for few rows, which would pack all of `a` at once.
bool has_few_rows(const Matrix& a, std::int64_t rows, const Matrix& b, std::int64_t columns, std::int64_t depth) {
  constexpr std::int64_t kMostPackedFloats = 1 << 18;
  return rows <= MatmulPlan::kFewRows && depth >= MatmulPlan::kFewRows && columns >= kPanelChannels &&
         (b.row_stride == 1 || b.column_stride == 1) && (a.column_stride == 1 || rows * depth <= kMostPackedFloats);
}

bool is_narrow(std::int64_t rows, const Matrix& b, std::int64_t columns) {
  return rows <= MatmulPlan::kMostNarrowRows && columns <= 3 * (b.column_stride == 1 ? kPanelChannels : 1);
}

// With one vector of columns, a tile has too few sums to hide their additions, and with few k it is mostly set-up.
bool is_one_vector_wide(const Call& call, const MatmulPlan& plan) {
  return plan.n <= call.lanes(kernels::matmul_narrow) && (plan.b.column_stride == 1 || plan.n == 1) &&
         plan.k * plan.n <= call.size(kShallowFloats);
}

std::int64_t tasks_of(const MatmulPlan& plan) { return plan.batches.pieces * plan.rows.pieces * plan.tiles.pieces; }

// Batches share nothing, and tiles share only A, which is read where it lies. Rows mostly come last.
int share_out(const Call& call, double nanoseconds, MatmulPlan& plan, std::int64_t tasks_per_worker = kTasksPerWorker) {
  const int workers = call.workers_for(static_cast<std::int64_t>(std::min(nanoseconds, 1e15)));
  const auto halve = [&](bool at_any_cost) {
    const bool rows_are_free = plan.panel_stride != 0 || plan.rows.largest() >= 2 * kFewestTaskRows;
    // Each worker then reads all of the smaller operand, and only its own part of the larger.
    const bool is_tall = (plan.panel_stride != 0 || plan.k <= MatmulPlan::kFewTerms) &&
                         plan.rows.largest() >= std::max(plan.n, 2 * kFewestTaskRows);
    return plan.batches.halve() || (is_tall && plan.rows.halve()) || plan.tiles.halve() ||
           (plan.m > MatmulPlan::kMostNarrowRows && (rows_are_free || at_any_cost) && plan.rows.halve());
  };
  while (nanoseconds > kLongestTaskNanoseconds * double(tasks_of(plan)) && halve(true)) continue;
  while (workers > 1 && tasks_of(plan) < workers * tasks_per_worker && halve(tasks_of(plan) < workers)) continue;
  return workers;
}

void run_few_rows(const Call& call, MatmulPlan& plan) {
  plan.rows.count = plan.m;
  plan.k_block = plan.k;
  plan.tiles.count = plan.n / kPanelChannels;
  const bool keeps_sums = plan.b.row_stride != 1;
  if (keeps_sums) plan.tiles.limit(call.size(kFewRowSums) / (plan.m * kPanelChannels));
  const double floats = double(plan.batches.count) * double(plan.n) * double(plan.k);
  // A task that keeps sums reads a stretch of each row of B, and memory is slow to start on a short one.
  const int workers =
      share_out(call, floats * double(3 + plan.m) / 4 / kFloatsPerNanosecond, plan, keeps_sums ? 1 : kTasksPerWorker);
  const std::int64_t sums = keeps_sums ? plan.m * (plan.tiles.largest() + 1) * kPanelChannels : 0;
  call.run(kernels::matmul_few_rows, plan, {tasks_of(plan), workers, plan.packed_a_floats() + sums});
}

void run_narrow(const Call& call, MatmulPlan& plan) {
  constexpr double kAdditionNanoseconds = 1.5;
  plan.rows.count = plan.m;
  plan.k_block = plan.k;
  plan.tiles.count = ceil_div(plan.n, plan.narrow_width(call.lanes(kernels::matmul_narrow)));
  const double steps = double(plan.batches.count * plan.tiles.count) *
                       double(ceil_div(plan.m, MatmulPlan::kMostNarrowRows)) * double(plan.k + 8);
  const int workers = share_out(call, steps * kAdditionNanoseconds, plan);
  call.run(kernels::matmul_narrow, plan, {tasks_of(plan), workers});
}

void run_few_terms(const Call& call, MatmulPlan& plan) {
  plan.rows.count = plan.m;
  plan.k_block = plan.k;
  plan.tiles.count = plan.n / kPanelChannels;
  plan.tiles.limit(call.size(kFewRowSums) / (plan.k * kPanelChannels));
  const double floats = double(plan.batches.count) * double(plan.m + plan.k) * double(plan.n);
  const int workers = share_out(call, floats / (2 * kFloatsPerNanosecond), plan);
  call.run(kernels::matmul_few_terms, plan,
           {tasks_of(plan), workers, plan.k * (plan.tiles.largest() + 1) * kPanelChannels});
}

void run_tiles(const Call& call, MatmulPlan& plan) {
  if (plan.k <= MatmulPlan::kFewTerms && plan.n >= kPanelChannels && plan.panel_stride == 0 && plan.chain == nullptr) {
    return run_few_terms(call, plan);
  }
  const Target& target = call.target(kernels::matmul_tiles);
  plan.tiles.count = ceil_div(plan.n, nr_of(target));
  plan.rows.count = plan.m;
  Cut k_blocks{plan.k};
  // Between K blocks the sums wait in the output.
  if (plan.chain == nullptr || !plan.chain->reads_output()) k_blocks.limit(call.size(kDepth));
  plan.k_block = k_blocks.largest();
  const bool has_large_rows = target.lanes < 16 && plan.k_block > call.size(kDepth) / 2;
  plan.rows.limit(call.size(kTaskRows) / (has_large_rows ? 2 : 1));
  const bool is_shallow =
      plan.chain == nullptr && plan.k <= std::min(plan.k_block, call.size(kShallowDepth)) && plan.tiles.count > 1;
  if (is_shallow) {
    plan.tiles.limit(std::min(call.size(kShallowFloats) / plan.k, MatmulPlan::kMostShallowColumns) / nr_of(target));
  }
  const double m = double(plan.m), n = double(index::round_up<std::int64_t>(plan.n, target.lanes)), k = double(plan.k);
  const double each =
      m * n * k / (kProductsPerNanosecondAndLane * std::min(target.lanes, 8)) + (k + m) * n / kFloatsPerNanosecond + 50;
  const int workers = share_out(call, each * double(plan.batches.count), plan);
  const std::int64_t panels = is_shallow ? plan.tiles.largest() : 1;
  call.run(is_shallow ? kernels::matmul_shallow : kernels::matmul_tiles, plan,
           {tasks_of(plan), workers, plan.packed_a_floats() + panels * plan.k_block * nr_of(target)});
}

void lay_out(const Call& call, const ConstView& left, const Right& right, float* output, MatmulPlan& plan) {
  const Layout layout(left);
  plan.a = {left.data(), layout.stride(1), right.rows == 1 ? 1 : layout.stride(0)};
  plan.b = right.matrix;
  plan.panel_stride = right.panel_stride;
  plan.m = layout.extent(1);
  plan.n = right.columns;
  plan.k = right.rows;
  plan.output = output;
  plan.fused = call.fused();
  plan.shares_broadcasts = call.shares_broadcasts();
  plan.most_k_ahead = most_k_ahead(call);
  if (right.batches != nullptr) {
    const Layout batches(*right.batches);
    add_batches(layout, &batches, plan);
  } else {
    add_batches(layout, nullptr, plan);
  }
}

}  // namespace

Right Right::of(const ConstView& view) {
  const Layout layout(view);
  const Right right{{view.data(), layout.stride(1), layout.stride(0)}, layout.extent(1), layout.extent(0)};
  if (view.shape().size() == 1) return right.transposed();
  return {right.matrix, right.rows, right.columns, 0, view.shape().size() > 2 ? &view : nullptr};
}

Right Right::of(const WeightMatrix& weights) {
  const std::int64_t depth = weights.inputs * weights.taps;
  if (weights.packed) {
    return {{weights.data, weights.panel_width(), 1}, depth, weights.outputs, weights.packed_address(0, 1, 0)};
  }
  const Matrix rows{weights.data, weights.row_pitch(), 1};
  return {weights.transposed ? rows : rows.transposed(), depth, weights.outputs};
}

void run(const Call& call, const ConstView& left, const Right& right, const float* bias, float* output,
         const LaidChain* chain) {
  MatmulPlan plan;
  lay_out(call, left, right, output, plan);
  plan.bias = bias;
  plan.chain = chain;
  const std::int64_t outputs = plan.batches.count * plan.m * plan.n;
  if (outputs == 0) return;
  if (plan.k == 0) return void(std::fill_n(output, outputs, 0.0F));

  if (chain != nullptr) return run_tiles(call, plan);
  if (plan.panel_stride == 0 && is_narrow(plan.m, plan.b, plan.n)) return run_narrow(call, plan);
  if (plan.panel_stride == 0 && has_few_rows(plan.a, plan.m, plan.b, plan.n, plan.k)) return run_few_rows(call, plan);
  // Packed weights of so few columns are one panel, which is a plain matrix.
  const bool is_narrow_transposed = is_narrow(plan.n, plan.a.transposed(), plan.m);
  if (!is_narrow_transposed && !has_few_rows(plan.b.transposed(), plan.n, plan.a, plan.m, plan.k))
    return is_one_vector_wide(call, plan) ? run_narrow(call, plan) : run_tiles(call, plan);
  plan.a = std::exchange(plan.b, plan.a.transposed()).transposed();
  std::swap(plan.a_batches, plan.b_batches);
  std::swap(plan.m, plan.n);
  plan.is_transposed = true;
  is_narrow_transposed ? run_narrow(call, plan) : run_few_rows(call, plan);
}

void run_with_row_bias(const Call& call, const ConstView& left, const Right& right, RowBias bias, float* output) {
  MatmulPlan plan;
  lay_out(call, left, right, output, plan);
  plan.row_bias = bias;
  run_tiles(call, plan);
}

}  // namespace samebits::fast::matmul

namespace samebits::fast {

SerialProduct::SerialProduct(const Call& call)
    : tiles_(call.build(kernels::matmul_tiles)),
      few_rows_(call.build(kernels::matmul_few_rows)),
      nr_(matmul::nr_of(call.target(kernels::matmul_tiles))),
      most_depth_(call.size(matmul::kDepth)),
      most_k_ahead_(matmul::most_k_ahead(call)),
      fused_(call.fused()),
      shares_broadcasts_(call.shares_broadcasts()) {}

std::int64_t SerialProduct::scratch_floats(std::int64_t columns) const {
  return std::max(most_depth_ * nr_, MatmulPlan::kFewRows * index::round_up(columns, kPanelChannels));
}

void SerialProduct::operator()(const matmul::Matrix& a, std::int64_t rows, const matmul::Right& b, float* output,
                               float* scratch) const {
  MatmulPlan plan;
  plan.a = a;
  plan.b = b.matrix;
  plan.panel_stride = 0;
  plan.m = plan.rows.count = rows;
  plan.n = b.columns;
  plan.k = b.rows;
  plan.output = output;
  plan.fused = fused_;
  plan.shares_broadcasts = shares_broadcasts_;
  plan.most_k_ahead = most_k_ahead_;
  const bool are_few = matmul::has_few_rows(a, rows, b.matrix, b.columns, b.rows);
  plan.tiles.count = are_few ? plan.n / kPanelChannels : index::ceil_div(plan.n, nr_);
  plan.k_block = are_few ? plan.k : std::min(plan.k, most_depth_);
  (are_few ? few_rows_ : tiles_)(plan, 0, scratch);
}

std::string describe(const MatmulPlan& plan) {
  return fields("m", plan.m, "n", plan.n, "k", plan.k, "batches", plan.batches, "rows", plan.rows, "tiles", plan.tiles,
                "k_block", plan.k_block, "a_strides", Dims{plan.a.row_stride, plan.a.column_stride}, "b_strides",
                Dims{plan.b.row_stride, plan.b.column_stride}, "packed", plan.panel_stride != 0, "transposed",
                plan.is_transposed, "fused", plan.fused == Fused::yes, "shares_broadcasts", plan.shares_broadcasts);
}

}  // namespace samebits::fast
