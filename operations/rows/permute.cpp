#include "reference/ops/permute.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "samebits/permute.hpp"

namespace samebits::operations {
namespace {

constexpr Attribute<Dims> kDims{{.name = "dims",
                                 .help = "The input axis of each output axis; negative ones count from the end",
                                 .if_absent = "reversed",
                                 .flag = "axes"}};

Axes axes_of(const Call& c) {
  if (c.has(kDims)) return c[kDims];
  Axes reversed;
  for (auto axis = static_cast<std::int64_t>(c[kInput].shape().size()); axis > 0;) reversed.push_back(--axis);
  return reversed;
}

template <auto kPermute>
void plain_permute(const Plain& p) {
  p.put(kOutput, kPermute(p[kInput], axes_of(p.call).to_vector()));
}

void permutes(Cases& cases) {
  const auto add = [&](const Shape& shape, const Axes& axes, Fill fill = Fill::ordinary) {
    cases.add().with(kInput, cases.input('x', shape, fill)).with(kDims, axes);
  };
  if (cases.fixed()) {
    add({2, 19, 13, 11}, {0, 2, 3, 1}, Fill::special);
    add({67, 131}, {1, 0});
    add({3, 10, 4, 24}, {0, 2, 1, 3});
    add({2, 17, 23, 3}, {0, -1, 1, 2});
    add({2, 3, 2, 3, 2, 3}, {5, 3, 1, 4, 2, 0});
    add({4, 0, 3}, {2, 1, 0});
  } else {
    add({4, 64, 56, 56}, {0, 2, 3, 1});
    add({8, 64, 56, 56}, {0, 2, 3, 1});
    add({2, 128, 12, 64}, {0, 2, 1, 3});
    add({4096, 3, 3}, {0, 2, 1});
    add({300, 3, 3}, {0, 2, 1});
  }
}

}  // namespace

std::vector<Operation> permute_rows() {
  return {{
      .name = "permute",
      .summary = "Reorder the axes, as NumPy's transpose does",
      .example = "x.npy --axes 0,2,3,1 -o y.npy",
      .title = [](const Call& c) { return "permute to " + to_string(axes_of(c)); },
      .inputs = {&kInput},
      .attributes = {&kDims},
      .outputs = {{&kOutput, [](const Call& c) { return permute_shape(c[kInput].shape(), axes_of(c)); }}},
      .fast = [](const Call& c, const Options& options) { permute(c[kInput], axes_of(c), c[kOutput], options); },
      .reference = plain_permute<reference::permute<reference::Real>>,
      .spec = {plain_permute<reference::mirrored::permute>, [](const Call& c) { return 2 * c[kInput].size(); }},
      .cases = {{permutes}},
  }};
}

}  // namespace samebits::operations
