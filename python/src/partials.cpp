// `samebits._native.partials`. Python holds a partial gradient as its `[subtrees, elements]` array, and its images as
// (batch, begin, end). A row that has a partial form takes its inputs and attributes, and then the images.

#include <vector>

#include "python/src/arguments.hpp"
#include "python/src/bindings.hpp"
#include "python/src/run.hpp"
#include "samebits/partial.hpp"

namespace samebits::python {
namespace {

ImageRange to_images(nb::handle images) {
  const Dims numbers = to_dims("images", images);
  if (numbers.size() != 3) refuse_value("images", images, "(batch, begin, end)");
  return {numbers[0], numbers[1], numbers[2]};
}

// The subtrees of `make(options)`, in the kind of `first_array`.
template <class MakePartial>
nb::object subtrees_of(nb::handle first_array, const MakePartial& make) {
  Run run(first_array, nb::none(), nb::none());
  run.share_torch_threads();
  const PartialGradient partial = without_gil([&] { return make(run.options); });
  Array subtrees;
  operations::AnyView view;
  subtrees.create(run.returns_tensors, ElementType::float32, partial.subtrees().shape(), view);
  without_gil([&] { operations::copy_elements(partial.subtrees().view(), view); });
  return subtrees.finish();
}

nb::object partial_of_row(const operations::Operation& row, Arguments arguments) {
  const BoundCall bound(row, arguments, 1);
  const ImageRange images = to_images(*bound.rest);
  return subtrees_of(arguments[0], [&](const Options& options) { return row.partial(bound.call, images, options); });
}

class FloatInput {
 public:
  FloatInput(std::string_view name, nb::handle array) { array_.open_input(name, array, ElementType::float32, view_); }

  const ConstView& view() const { return *view_.get_if<float>(); }

 private:
  Array array_;
  operations::AnyConstView view_;
};

nb::object image_sum(nb::handle values, nb::handle images) {
  const FloatInput terms("values", values);
  const ImageRange range = to_images(images);
  return subtrees_of(values, [&](const Options& options) { return image_sum_partial(terms.view(), range, options); });
}

// `parts` is a list of (images, subtrees). The caller has made sure that their groups agree.
nb::object merge(nb::handle parts) {
  std::vector<PartialGradient> partials;
  for (const nb::handle part : parts) {
    const FloatInput subtrees("subtrees", nb::object(part[1]));
    const Shape& shape = subtrees.view().shape();
    if (shape.size() != 2) refuse_value("a part", part, "images and a matrix");
    partials.emplace_back(Shape{shape[1]}, to_images(nb::object(part[0])), 1, Tensor(subtrees.view()));
  }
  return subtrees_of(nb::object(parts[0][1]),
                     [&](const Options& options) { return merge_partials(partials, options); });
}

}  // namespace

void bind_partials(nb::module_ module) {
  for (const operations::Operation& row : operations::table()) {
    if (row.partial != nullptr) define_for_row(module, row, partial_of_row);
  }
  module.def("subtree_count", [](nb::handle images) { return subtree_count(to_images(images)); });
  module.def("image_sum", image_sum);
  module.def("merge", merge);
}

}  // namespace samebits::python
