// `samebits._native.training`. The public names, defaults and documentation are in samebits/_training.py.

#include "reference/ops/elementwise.hpp"
#include "reference/ops/train.hpp"

#include "python/src/arguments.hpp"
#include "python/src/arrays.hpp"
#include "python/src/bindings.hpp"
#include "samebits/train.hpp"

namespace samebits::python {
namespace {

using Arg = nb::handle;

template <void (*kFast)(const ConstView&, const View&, const Options&),
          reference::Tensor (*kPlain)(const reference::Tensor&)>
nb::object map_elements(Arg input, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  return compute(
      run, out, [&] { return x.shape(); }, [&](const View& y) { kFast(x.view(), y, run.options); },
      [&] { return kPlain(x.plain()); });
}

nb::object cross_entropy(Arg input, Arg target, Arg batch, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input logits(run, "logits", input);
  const IndexInput labels(run, "labels", target);
  const std::int64_t count = batch.is_none() ? element_count(labels.shape()) : to_integer("batch", batch);
  if (run.on_reference) {
    const auto result = without_gil([&] { return reference::cross_entropy(logits.plain(), labels.plain(), count); });
    return nb::make_tuple(to_array(run, result.losses), to_array(run, result.gradient));
  }
  Output losses(run, labels.shape());
  Output gradient(run, logits.shape());
  without_gil([&] {
    samebits::cross_entropy(logits.view(), labels.view(), count, losses.view(), gradient.view(), run.options);
  });
  return nb::make_tuple(losses.finish(), gradient.finish());
}

nb::object mean_loss(Arg input, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input losses(run, "losses", input);
  if (losses.shape().size() != 1) {
    throw Error(ErrorCode::invalid_argument, "losses has shape " + to_string(losses.shape()) + "; it must be [N]");
  }
  const ImageRange all{losses.shape()[0], 0, losses.shape()[0]};
  return compute(
      run, nb::none(), [] { return Shape{}; },
      [&](const View& mean) {
        *mean.data() = samebits::mean_loss({image_sum_partial(losses.view(), all, run.options)}, run.options);
      },
      [&] {
        return reference::Tensor{{}, {reference::mean_loss(losses.plain())}};
      });
}

reference::Tensor plain_copy(const View& view) {
  return {view.shape().to_vector(), {view.data(), view.data() + view.size()}};
}

nb::object sgd_step(Arg parameter, Arg gradient, Arg velocity, Arg lr, Arg momentum, Arg weight_decay, Arg nesterov,
                    Arg threads, Arg isa) {
  const Run run(parameter, threads, isa);
  const Input slope(run, "gradient", gradient);
  const SgdSpec spec{to_float("lr", lr), to_float("momentum", momentum), to_float("weight_decay", weight_decay),
                     to_flag(nesterov)};
  if (parameter.is_none()) refuse_type("parameter", parameter, "an array");
  Output updated(run, slope.shape(), parameter, "parameter");
  std::optional<Output> speed;
  if (!velocity.is_none()) speed.emplace(run, slope.shape(), velocity, "velocity");
  without_gil([&] {
    if (!run.on_reference) {
      const std::optional<View> speed_view = speed ? std::optional(speed->view()) : std::nullopt;
      return samebits::sgd_step(updated.view(), slope.view(), speed_view, spec, run.options);
    }
    const reference::SgdState after =
        reference::sgd_step({plain_copy(updated.view()), speed ? plain_copy(speed->view()) : reference::Tensor{}},
                            slope.plain(), {spec.learning_rate, spec.momentum, spec.weight_decay, spec.nesterov});
    std::copy(after.parameter.values.begin(), after.parameter.values.end(), updated.view().data());
    if (speed) std::copy(after.velocity.values.begin(), after.velocity.values.end(), speed->view().data());
  });
  updated.finish();
  if (speed) speed->finish();
  return nb::none();
}

std::uint64_t to_word(const char* name, Arg value) {
  const nb::object whole = nb::steal(PyBool_Check(value.ptr()) ? nullptr : PyNumber_Index(value.ptr()));
  PyErr_Clear();
  if (!whole.is_valid()) refuse_type(name, value, "an integer");
  std::uint64_t word = 0;
  if (!nb::try_cast(whole, word)) refuse_value(name, value, "from 0 to 2**64 - 1");
  return word;
}

nb::object random_uniform(Arg size, Arg low, Arg high, Arg seed, Arg stream, Arg out, Arg threads, Arg isa) {
  const Run run(out, threads, isa);
  const Shape shape = to_dims("size", size);
  const RandomStream random{to_word("seed", seed), to_word("stream", stream)};
  const float from = to_float("low", low);
  const float to = to_float("high", high);
  return compute(
      run, out, [&] { return shape; },
      [&](const View& values) { samebits::random_uniform(random, from, to, values, run.options); },
      [&] { return reference::random_uniform(random.seed, random.stream, from, to, shape.to_vector()); });
}

nb::object random_permutation(Arg count, Arg seed, Arg stream, Arg isa) {
  const Run run(nb::none(), nb::none(), isa);
  const std::int64_t length = to_integer("count", count);
  if (length < 0 || length > kMaxElements) refuse_value("count", count, "from 0 to 2**40");
  const RandomStream random{to_word("seed", seed), to_word("stream", stream)};
  if (run.on_reference) {
    return to_array(run,
                    without_gil([&] { return reference::random_permutation(random.seed, random.stream, length); }));
  }
  IndexOutput order(run, {length});
  without_gil([&] { samebits::random_permutation(random, order.view()); });
  return order.finish();
}

// Python holds a partial gradient as its `[subtrees, elements]` array, and its images as (batch, begin, end).

ImageRange to_images(Arg images) {
  const Dims numbers = to_dims("images", images);
  if (numbers.size() != 3) refuse_value("images", images, "(batch, begin, end)");
  return {numbers[0], numbers[1], numbers[2]};
}

template <class MakePartial>
nb::object subtrees_of(const Run& run, const MakePartial& make_partial) {
  const PartialGradient partial = without_gil(make_partial);
  Output subtrees(run, partial.subtrees().shape());
  without_gil([&] { std::copy_n(partial.subtrees().data(), partial.subtrees().size(), subtrees.view().data()); });
  return subtrees.finish();
}

nb::object subtree_count(Arg images) { return nb::int_(samebits::subtree_count(to_images(images))); }

nb::object conv2d_weight_partial(Arg input, Arg grad_output, Arg images, Arg kernel, Arg stride, Arg padding,
                                 Arg dilation, Arg groups, Arg group) {
  const Run run(input, nb::none(), nb::none());
  const Input x(run, "input", input);
  const Input dy(run, "grad_output", grad_output);
  const ImageRange range = to_images(images);
  const WeightGradSpec spec{to_size2("kernel_size", kernel), to_conv_window(stride, padding, dilation, groups),
                            to_integer("group", group)};
  return subtrees_of(run, [&] { return conv2d_weight_grad_partial(x.view(), dy.view(), range, spec, run.options); });
}

nb::object conv2d_bias_partial(Arg grad_output, Arg images, Arg group) {
  const Run run(grad_output, nb::none(), nb::none());
  const Input dy(run, "grad_output", grad_output);
  const ImageRange range = to_images(images);
  const std::int64_t run_length = to_integer("group", group);
  return subtrees_of(run, [&] { return conv2d_bias_grad_partial(dy.view(), range, run_length, run.options); });
}

nb::object linear_weight_partial(Arg input, Arg grad_output, Arg images) {
  const Run run(input, nb::none(), nb::none());
  const Input x(run, "input", input);
  const Input dy(run, "grad_output", grad_output);
  const ImageRange range = to_images(images);
  return subtrees_of(run, [&] { return linear_weight_grad_partial(x.view(), dy.view(), range, run.options); });
}

nb::object image_sum_partial(Arg values, Arg images) {
  const Run run(values, nb::none(), nb::none());
  const Input terms(run, "values", values);
  const ImageRange range = to_images(images);
  return subtrees_of(run, [&] { return samebits::image_sum_partial(terms.view(), range, run.options); });
}

// `parts` is a list of (images, subtrees). The caller has made sure that their groups agree.
nb::object merge_partials(Arg parts) {
  const Run run(nb::object(parts[0][1]), nb::none(), nb::none());
  std::vector<PartialGradient> partials;
  for (const Arg part : parts) {
    const Input subtrees(run, "subtrees", nb::object(part[1]));
    if (subtrees.shape().size() != 2) refuse_value("a part", part, "images and a matrix");
    partials.emplace_back(Shape{subtrees.shape()[1]}, to_images(nb::object(part[0])), 1, Tensor(subtrees.view()));
  }
  return subtrees_of(run, [&] { return samebits::merge_partials(partials, run.options); });
}

}  // namespace

void bind_training(nb::module_& module) {
  define(module, "exp", map_elements<samebits::exp, reference::exp>);
  define(module, "log", map_elements<samebits::log, reference::log>);
  define(module, "cross_entropy", cross_entropy);
  define(module, "mean_loss", mean_loss);
  define(module, "sgd_step", sgd_step);
  define(module, "random_uniform", random_uniform);
  define(module, "random_permutation", random_permutation);
  define(module, "subtree_count", subtree_count);
  define(module, "conv2d_weight_partial", conv2d_weight_partial);
  define(module, "conv2d_bias_partial", conv2d_bias_partial);
  define(module, "linear_weight_partial", linear_weight_partial);
  define(module, "image_sum_partial", image_sum_partial);
  define(module, "merge_partials", merge_partials);
}

}  // namespace samebits::python
