#include "reference/ops/indexing.hpp"

#include "operations/axes.hpp"
#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/indexing.hpp"

namespace samebits::operations {
namespace {

using reference::Real;

enum class Reduce { sum, prod, amax, amin };  // In the order of ScatterFold.
constexpr std::string_view kReduces[] = {"sum", "prod", "amax", "amin"};

constexpr Input<std::int64_t> kIndex{{"index", "Where along the axis each element of the source goes", "INDEX"}};
constexpr Input<> kSource{{"src", "The elements to send, in the shape of the index", "SOURCE"}};
constexpr Attribute<Reduce> kReduce{{.name = "reduce", .help = "How a cell takes in an element", .words = kReduces}};
constexpr Attribute<bool> kDescending{{"descending", "Put the greatest first", false}};
constexpr Attribute<std::int64_t> kCount{{.name = "k", .help = "How many to keep of each line", .least = 0}};
constexpr Attribute<bool> kLargest{{"largest", "Keep the greatest elements", true}};
constexpr Output<std::int64_t> kIndices{{"indices", "Where each element stood along the axis"}};

void scatters(Cases& cases) {
  const auto add = [&](const Shape& shape, std::int64_t axis, std::int64_t sent, Fill fill, Reduce reduce) {
    Shape source = shape;
    source[axis] = sent;
    Case& added = cases.add().with(kInput, cases.input('x', shape, fill)).with(kAxis, axis).with(kReduce, reduce);
    added.with(kIndex, cases.indices(source, shape[axis])).with(kSource, cases.input('s', source, fill));
  };
  if (!cases.fixed()) return add({8, 50, 100}, 1, 70, Fill::ordinary, Reduce::sum);
  add({3, 5, 19}, 1, 23, Fill::ordinary, Reduce::sum);
  add({7, 9}, 1, 30, Fill::ties, Reduce::amax);
  add({4, 61}, 0, 9, Fill::special, Reduce::amin);
  add({11}, 0, 20, Fill::modest, Reduce::prod);
}

Real fold_in(ScatterFold fold, Real cell, Real element) {
  if (fold == ScatterFold::replace) return element;
  if (fold == ScatterFold::sum) return cell + element;
  if (fold == ScatterFold::prod) return cell * element;
  return fold == ScatterFold::amax ? reference::larger_or_nan(cell, element) : reference::smaller_or_nan(cell, element);
}

template <class Fold>
Operation scatter_row(std::string_view name, std::string_view summary, std::vector<const AttributeInfo*> attributes,
                      Fold /*fold_of*/) {
  return {.name = name,
          .summary = summary,
          .example = "b.npy labels.npy terms.npy -o y.npy",
          .inputs = {&kInput, &kIndex, &kSource},
          .attributes = std::move(attributes),
          .outputs = {{&kOutput, shape_of<kInput>}},
          .fast =
              [](const Call& c, const Options& options) {
                scatter(c[kInput], c[kAxis], c[kIndex], c[kSource], Fold()(c), c[kOutput], options);
              },
          .reference =
              [](const Plain& p) {
                p.put(kOutput, reference::scatter(p[kInput], p[kAxis], p[kIndex], p[kSource],
                                                  std::bind_front(fold_in, Fold()(p.call))));
              },
          .cases = {{scatters}}};
}

void sorts(Cases& cases) {
  const auto add = [&](const Shape& shape, std::int64_t axis, std::int64_t count, Fill fill) -> Case& {
    return cases.add().with(kInput, cases.input('x', shape, fill)).with(kAxis, axis).with(kCount, count);
  };
  if (!cases.fixed()) return void(add({64, 1000}, -1, 20, Fill::ordinary));
  add({3, 700}, -1, 5, Fill::special);
  add({2, 37, 3}, 1, 30, Fill::ties).with(kDescending, true).with(kLargest, false);
  add({200}, 0, 90, Fill::ties);
  add({5, 9}, 0, 5, Fill::tiny).with(kDescending, true);
}

template <class Spec>
Operation sort_row(std::string_view name, std::string_view summary, std::string_view example,
                   std::vector<const AttributeInfo*> attributes, Spec /*spec_of*/) {
  const auto shape = [](const Call& c) { return sort_shape(c[kInput].shape(), Spec()(c)); };
  return {.name = name,
          .summary = summary,
          .notes = "Equal elements keep their order, and NaN is above all else.",
          .example = example,
          .inputs = {&kInput},
          .attributes = std::move(attributes),
          .outputs = {{&kOutput, shape}, {&kIndices, shape}},
          .fast = [](const Call& c,
                     const Options& options) { sort(c[kInput], Spec()(c), c[kOutput], c[kIndices], options); },
          .reference =
              [](const Plain& p) {
                const auto [axis, descending, count] = Spec()(p.call);
                const reference::Sorted sorted = reference::sort(p[kInput], axis, descending, count);
                p.put(kOutput, sorted.values);
                p.put(kIndices, sorted.indices);
              },
          .cases = {{sorts}}};
}

}  // namespace

std::vector<Operation> indexing_rows() {
  return {
      scatter_row("scatter", "Write elements at given places; the last one wins", {&kAxis},
                  [](const Call&) { return ScatterFold::replace; }),
      scatter_row("scatter_add", "Add elements at given places, in sequence", {&kAxis},
                  [](const Call&) { return ScatterFold::sum; }),
      scatter_row("scatter_reduce", "Fold elements into given places, in sequence", {&kAxis, &kReduce},
                  [](const Call& c) { return static_cast<ScatterFold>(static_cast<int>(c[kReduce]) + 1); }),
      sort_row("sort", "Sort along an axis", "x.npy -o y.npy --indices places.npy", {&kAxis, &kDescending},
               [](const Call& c) {
                 return SortSpec{c[kAxis], c[kDescending]};
               }),
      sort_row("topk", "The greatest or least elements along an axis, in order",
               "x.npy --k 3 -o y.npy --indices places.npy", {&kCount, &kAxis, &kLargest},
               [](const Call& c) {
                 return SortSpec{c[kAxis], c[kLargest], c[kCount]};
               }),
  };
}

}  // namespace samebits::operations
