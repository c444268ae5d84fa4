#include "fast/chain/plan.hpp"

#include "fast/runtime/loop_nest.hpp"

namespace samebits::fast {
namespace {

constexpr Tunable kTaskElements{"chain.task_elements", 8192, 1};
// Shorter rows leave too many lanes idle, and copying their operands costs less.
constexpr Tunable kShortestRow{"chain.shortest_row", 16, 1};

// The stride of the one loop that walks the axes from `begin` up to `end`, if one does.
std::optional<std::int64_t> single_stride(const Shape& shape, const Strides& strides, std::size_t begin,
                                          std::size_t end) {
  LoopNest loops;
  for (std::size_t axis = begin; axis < end; ++axis) loops.append({shape[axis], strides[axis]});
  if (loops.rank() > 1) return std::nullopt;
  return loops.rank() == 0 ? 0 : loops[0].stride;
}

// The first of as many axes before `end` as every operand walks in one loop.
std::size_t first_shared_axis(Chain chain, const Shape& shape, std::size_t end) {
  std::size_t begin = 0;
  for (const Link& link : chain) {
    if (!link.operand) continue;
    const Strides strides = link.operand->broadcast_to(shape).strides();
    while (!single_stride(shape, strides, begin, end)) ++begin;
  }
  return begin;
}

std::int64_t cells_between(const Shape& shape, std::size_t begin, std::size_t end) {
  return element_count(std::span(shape.begin() + begin, shape.begin() + end));
}

}  // namespace

LaidChain::LaidChain(const Call& call, Chain chain, const View& output, std::size_t row_axis, std::size_t column_axis,
                     bool in_place)
    : suits_registers_(std::ranges::all_of(chain, is_plain, &Link::function)) {
  require_range("the number of links", std::ssize(chain), 0, kMostLinks);
  const Shape& shape = output.shape();
  bool has_kept = false;
  for (const Link& link : chain) {
    Step& step = steps_[count_++] = {link.function, {link.parameters[0], link.parameters[1]}, nullptr, 0, 0, 1};
    has_kept |= link.function == LinkFunction::keep;
    if (!has_operand(link.function) || (has_kept && !link.operand)) continue;
    if (!link.operand) refuse(ErrorCode::invalid_argument, "link ", count_, " has no operand, and no value is kept");
    ConstView operand = link.operand->broadcast_to(shape);
    const bool is_output = in_place && operand.data() == output.data() && operand.is_contiguous();
    checked_output("output", output, shape, {is_output ? Region() : checked_input("an operand", *link.operand)});
    reads_output_ |= is_output;
    if (output.size() == 0) continue;
    const auto lay_out = [&] {
      const Strides strides = operand.strides();
      const auto plane = single_stride(shape, strides, 0, row_axis);
      const auto row = single_stride(shape, strides, row_axis, column_axis);
      const auto column = single_stride(shape, strides, column_axis, shape.size());
      if (!plane || !row || !column || (*column != 0 && *column != 1)) return false;
      step = {step.function, {link.parameters[0], link.parameters[1]}, operand.data(), *plane, *row, *column};
      return true;
    };
    if (!lay_out()) {
      operand = ConstView(copies_.emplace_back(call, operand).data(), shape);
      lay_out();
    }
    // A row of one column has no step.
    if (cells_between(shape, column_axis, shape.size()) == 1) step.column_step = 1;
    suits_registers_ &= step.column_step == 1;
  }
  if (reads_output_ && !suits_registers_) {
    refuse(ErrorCode::overlap, "output is an operand of the chain; only a plain chain of rows may overwrite one");
  }
}

const LaidChain::Step* LaidChain::streamed() const {
  const auto found =
      std::ranges::find_if(steps(), [](const Step& step) { return step.row_stride != 0 && step.column_step != 0; });
  return found == steps().end() ? nullptr : &*found;
}

std::int64_t LaidChain::picoseconds() const {
  std::int64_t total = 0;
  for (const Step& step : steps()) total += step.function >= LinkFunction::sigmoid ? 1000 : 50;
  return total;
}

std::string describe(const ChainPlan& plan) {
  return fields("links", plan.chain->steps().size(), "rows", plan.rows, "columns", plan.columns);
}

void run_chain(const Call& call, const ConstView& input, Chain chain, const View& output) {
  const Shape& shape = input.shape();
  const std::int64_t elements = output.size();
  std::size_t column_axis = first_shared_axis(chain, shape, shape.size());
  if (cells_between(shape, column_axis, shape.size()) < call.size(kShortestRow)) column_axis = 0;
  const std::size_t row_axis = first_shared_axis(chain, shape, column_axis);
  const LaidChain laid(call, chain, output, row_axis, column_axis);
  if (elements == 0) return;
  const Contiguous dense(call, input);
  ChainPlan plan{&laid,
                 dense.data(),
                 output.data(),
                 cells_between(shape, row_axis, column_axis),
                 {cells_between(shape, 0, column_axis)},
                 {cells_between(shape, column_axis, shape.size())}};
  plan.columns.limit(call.size(kTaskElements));
  plan.rows.limit(call.size(kTaskElements) / plan.columns.largest());
  call.run(kernels::chain_elements, plan,
           {plan.rows.pieces * plan.columns.pieces, call.workers_for(elements * (300 + laid.picoseconds()) / 1000)});
}

void run_chain(const ConstView& input, Chain chain, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const bool is_overwritten = options.in_place && input.data() == output.data() && input.is_contiguous();
    checked_output("output", output, input.shape(), {is_overwritten ? Region() : checked_input("input", input)});
    run_chain(call, input, chain, output);
  });
}

}  // namespace samebits::fast
