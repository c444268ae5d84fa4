// `samebits._native`. The public names, defaults and documentation are in samebits/_functions.py.

#include "python/src/arguments.hpp"
#include "python/src/arrays.hpp"
#include "python/src/bindings.hpp"
#include "reference/ops/ops.hpp"
#include "samebits/samebits.hpp"

namespace samebits::python {
namespace {

using Arg = nb::handle;

Size2 last_two(const char* name, Arg value, const Shape& shape) {
  if (shape.size() < 2) refuse_value(name, value, "a whole shape");
  return {shape[shape.size() - 2], shape[shape.size() - 1]};
}

void require_size(const char* name, const Shape& given, const Shape& implied) {
  if (given == implied) return;
  throw Error(ErrorCode::shape_mismatch,
              std::string(name) + " is " + to_string(given) + "; the other arguments need " + to_string(implied));
}

nb::object permute(Arg input, Arg dims, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const Axes axes = to_dims("dims", dims);
  return compute(
      run, out, [&] { return permute_shape(x.shape(), axes); },
      [&](const View& y) { samebits::permute(x.view(), axes, y, run.options); },
      [&] { return reference::permute(x.plain(), axes.to_vector()); });
}

nb::object sum(Arg input, Arg dim, Arg keepdim, Arg order, Arg group, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const bool strict = to_text("order", order) == "strict";
  if (!strict && to_text("order", order) != "grouped") refuse_value("order", order, "'strict' or 'grouped'");
  SumSpec spec{std::nullopt, to_flag(keepdim), strict ? SumOrder::strict : SumOrder::grouped,
               to_integer("group", group)};
  if (!dim.is_none()) spec.axes = to_dims("dim", dim);
  return compute(
      run, out, [&] { return sum_shape(x.shape(), spec); },
      [&](const View& y) { samebits::sum(x.view(), spec, y, run.options); },
      [&] {
        return reference::sum(x.plain(),
                              {spec.axes ? std::optional(spec.axes->to_vector()) : std::nullopt, spec.keepdims,
                               strict ? reference::SumOrder::kStrict : reference::SumOrder::kGrouped, spec.group});
      });
}

nb::object max_pool2d(Arg input, Arg kernel, Arg stride, Arg padding, Arg dilation, Arg ceil_mode, Arg return_indices,
                      Arg ignore_nan, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const MaxPoolSpec spec{to_pool_window(kernel, stride, padding, to_size2("dilation", dilation), ceil_mode),
                         to_flag(ignore_nan) ? NanPolicy::ignore : NanPolicy::propagate};
  const auto rule = spec.nan == NanPolicy::ignore ? reference::NanRule::kIgnore : reference::NanRule::kPropagate;
  const auto shape = [&] { return pool2d_shape(x.shape(), spec.window); };
  const auto plain = [&] { return reference::max_pool2d(x.plain(), plain_window(spec.window), rule); };
  if (!to_flag(return_indices)) {
    return compute(
        run, out, shape, [&](const View& y) { samebits::max_pool2d(x.view(), spec, y, run.options); }, plain);
  }
  if (run.on_reference) {
    const auto indices =
        without_gil([&] { return reference::max_pool2d_indices(x.plain(), plain_window(spec.window), rule); });
    return nb::make_tuple(to_array(run, without_gil(plain), out), to_array(run, indices));
  }
  Output values(run, shape(), out);
  IndexOutput indices(run, shape());
  without_gil([&] { max_pool2d_with_indices(x.view(), spec, values.view(), indices.view(), run.options); });
  return nb::make_tuple(values.finish(), indices.finish());
}

nb::object max_pool2d_grad(Arg input_size, Arg indices, Arg grad_output, Arg out, Arg threads, Arg isa) {
  const Run run(grad_output, threads, isa);
  const Input dy(run, "grad_output", grad_output);
  const IndexInput positions(run, "indices", indices);
  const Shape shape = to_dims("input_size", input_size);
  return compute(
      run, out, [&] { return shape; },
      [&](const View& dx) { samebits::max_pool2d_grad(dy.view(), positions.view(), dx, run.options); },
      [&] { return reference::max_pool2d_grad(dy.plain(), positions.plain(), shape.to_vector()); });
}

struct Average {
  Average(Arg kernel, Arg stride, Arg padding, Arg dilation, Arg ceil_mode, Arg count_include_pad)
      : spec{to_pool_window(kernel, stride, padding, to_size2("dilation", dilation), ceil_mode),
             to_flag(count_include_pad) ? Divisor::include_padding : Divisor::exclude_padding},
        plain_divisor(spec.divisor == Divisor::include_padding ? reference::Divisor::kIncludePadding
                                                               : reference::Divisor::kExcludePadding) {}

  AvgPoolSpec spec;
  reference::Divisor plain_divisor;
};

nb::object avg_pool2d(Arg input, Arg kernel, Arg stride, Arg padding, Arg ceil_mode, Arg count_include_pad,
                      Arg dilation, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const Average average(kernel, stride, padding, dilation, ceil_mode, count_include_pad);
  return compute(
      run, out, [&] { return pool2d_shape(x.shape(), average.spec.window); },
      [&](const View& y) { samebits::avg_pool2d(x.view(), average.spec, y, run.options); },
      [&] { return reference::avg_pool2d(x.plain(), plain_window(average.spec.window), average.plain_divisor); });
}

nb::object avg_pool2d_grad(Arg input_size, Arg grad_output, Arg kernel, Arg stride, Arg padding, Arg ceil_mode,
                           Arg count_include_pad, Arg dilation, Arg out, Arg threads, Arg isa) {
  const Run run(grad_output, threads, isa);
  const Input dy(run, "grad_output", grad_output);
  const Shape shape = to_dims("input_size", input_size);
  const Average average(kernel, stride, padding, dilation, ceil_mode, count_include_pad);
  return compute(
      run, out, [&] { return shape; },
      [&](const View& dx) { samebits::avg_pool2d_grad(dy.view(), average.spec, dx, run.options); },
      [&] {
        return reference::avg_pool2d_grad(dy.plain(), shape.to_vector(), plain_window(average.spec.window),
                                          average.plain_divisor);
      });
}

// Any form of a convolution's padding as (top, left, bottom, right). "same" puts the odd cell last, as PyTorch does.
nb::object padding_sides(Arg padding, Arg weight_size, Arg stride, Arg dilation) {
  Padding sides = 0;
  if (!nb::isinstance<nb::str>(padding)) {
    sides = to_padding(padding);
  } else if (to_text("padding", padding) == "same") {
    if (to_size2("stride", stride) != 1) refuse_value("stride", stride, "1 when padding is 'same'");
    const Size2 kernel = last_two("the shape of weight", weight_size, to_dims("weight", weight_size));
    const Size2 step = to_size2("dilation", dilation);
    // The convolution refuses what is clamped here.
    const auto total = [](std::int64_t taps, std::int64_t gap) {
      return std::clamp<std::int64_t>(taps - 1, 0, kMaxWindowValue) * std::clamp<std::int64_t>(gap, 0, kMaxWindowValue);
    };
    const Size2 both(total(kernel.height, step.height), total(kernel.width, step.width));
    sides = {both.height / 2, both.width / 2, both.height - both.height / 2, both.width - both.width / 2};
  } else if (to_text("padding", padding) != "valid") {
    refuse_value("padding", padding, "'valid', 'same' or integers");
  }
  return nb::make_tuple(sides.top, sides.left, sides.bottom, sides.right);
}

nb::object conv2d(Arg input, Arg weight, Arg bias, Arg stride, Arg padding, Arg dilation, Arg groups, Arg out,
                  Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const Input w(run, "weight", weight);
  const OptionalInput b(run, "bias", bias);
  const ConvWindow window = to_conv_window(stride, padding, dilation, groups);
  return compute(
      run, out, [&] { return conv2d_shape(x.shape(), w.shape(), window); },
      [&](const View& y) { samebits::conv2d(x.view(), w.view(), b.view(), window, y, run.options); },
      [&] { return reference::conv2d(x.plain(), w.plain(), b.plain(), plain_window(window), window.groups); });
}

nb::object conv2d_input_grad(Arg input_size, Arg weight, Arg grad_output, Arg stride, Arg padding, Arg dilation,
                             Arg groups, Arg out, Arg threads, Arg isa) {
  const Run run(grad_output, threads, isa);
  const Input dy(run, "grad_output", grad_output);
  const Input w(run, "weight", weight);
  const ConvWindow window = to_conv_window(stride, padding, dilation, groups);
  const Shape shape = to_dims("input_size", input_size);
  const Size2 plane = last_two("input_size", input_size, shape);
  return compute(
      run, out,
      [&] {
        require_size("input_size", shape, conv2d_input_grad_shape(dy.shape(), w.shape(), plane, window));
        return shape;
      },
      [&](const View& dx) { samebits::conv2d_input_grad(dy.view(), w.view(), window, dx, run.options); },
      [&] {
        auto dx = reference::conv2d_input_grad(dy.plain(), w.plain(), plane.height, plane.width, plain_window(window),
                                               window.groups);
        require_size("input_size", shape, dx.shape);
        return dx;
      });
}

nb::object conv2d_weight_grad(Arg input, Arg weight_size, Arg grad_output, Arg stride, Arg padding, Arg dilation,
                              Arg groups, Arg group, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const Input dy(run, "grad_output", grad_output);
  const Shape shape = to_dims("weight_size", weight_size);
  const WeightGradSpec spec{last_two("weight_size", weight_size, shape),
                            to_conv_window(stride, padding, dilation, groups), to_integer("group", group)};
  return compute(
      run, out,
      [&] {
        require_size("weight_size", shape, conv2d_weight_grad_shape(x.shape(), dy.shape(), spec));
        return shape;
      },
      [&](const View& dw) { samebits::conv2d_weight_grad(x.view(), dy.view(), spec, dw, run.options); },
      [&] {
        auto dw = reference::conv2d_weight_grad(x.plain(), dy.plain(), plain_window(spec.window, spec.kernel),
                                                spec.window.groups, spec.group);
        require_size("weight_size", shape, dw.shape);
        return dw;
      });
}

nb::object conv2d_bias_grad(Arg grad_output, Arg group, Arg out, Arg threads, Arg isa) {
  const Run run(grad_output, threads, isa);
  const Input dy(run, "grad_output", grad_output);
  const std::int64_t length = to_integer("group", group);
  return compute(
      run, out, [&] { return conv2d_bias_grad_shape(dy.shape()); },
      [&](const View& db) { samebits::conv2d_bias_grad(dy.view(), length, db, run.options); },
      [&] { return reference::conv2d_bias_grad(dy.plain(), length); });
}

// A linear layer takes `[..., C]` as the matrix of its rows. A scalar stays one, for the library to refuse.
Shape matrix_shape(const Shape& shape) {
  if (shape.empty() || shape.size() == 2) return shape;
  return {element_count(std::span(shape.data(), shape.size() - 1)), shape[shape.size() - 1]};
}

template <class Element>
BasicView<Element> as_matrix(const BasicView<Element>& view) {
  return {view.data(), matrix_shape(view.shape())};
}

reference::Tensor as_matrix(reference::Tensor tensor) {
  tensor.shape = matrix_shape(tensor.shape).to_vector();
  return tensor;
}

Shape with_leading_axes(Shape original, const Shape& matrix) {
  original[original.size() - 1] = matrix[1];
  return original;
}

reference::Tensor with_leading_axes(const Shape& original, reference::Tensor matrix) {
  matrix.shape = with_leading_axes(original, matrix.shape).to_vector();
  return matrix;
}

// The call itself checks the limits, so a tiny one need not pay for that twice.
Shape linear_result_shape(const Shape& input, const Shape& weight) {
  const bool fits = !input.empty() && weight.size() == 2 && input[input.size() - 1] == weight[1];
  return with_leading_axes(input, fits ? Shape{1, weight[0]} : linear_shape(matrix_shape(input), weight));
}

nb::object linear(Arg input, Arg weight, Arg bias, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const Input w(run, "weight", weight);
  const OptionalInput b(run, "bias", bias);
  return compute(
      run, out, [&] { return linear_result_shape(x.shape(), w.shape()); },
      [&](const View& y) { samebits::linear(as_matrix(x.view()), w.view(), b.view(), as_matrix(y), run.options); },
      [&] { return with_leading_axes(x.shape(), reference::linear(as_matrix(x.plain()), w.plain(), b.plain())); });
}

nb::object linear_input_grad(Arg weight, Arg grad_output, Arg out, Arg threads, Arg isa) {
  const Run run(grad_output, threads, isa);
  const Input dy(run, "grad_output", grad_output);
  const Input w(run, "weight", weight);
  return compute(
      run, out,
      [&] { return with_leading_axes(dy.shape(), linear_input_grad_shape(matrix_shape(dy.shape()), w.shape())); },
      [&](const View& dx) { samebits::linear_input_grad(as_matrix(dy.view()), w.view(), as_matrix(dx), run.options); },
      [&] { return with_leading_axes(dy.shape(), reference::linear_input_grad(as_matrix(dy.plain()), w.plain())); });
}

nb::object linear_weight_grad(Arg input, Arg grad_output, Arg out, Arg threads, Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const Input dy(run, "grad_output", grad_output);
  if (!x.shape().empty() && !dy.shape().empty()) {
    require_size("the shape of grad_output", dy.shape(), with_leading_axes(x.shape(), matrix_shape(dy.shape())));
  }
  return compute(
      run, out, [&] { return linear_weight_grad_shape(matrix_shape(x.shape()), matrix_shape(dy.shape())); },
      [&](const View& dw) { samebits::linear_weight_grad(as_matrix(x.view()), as_matrix(dy.view()), dw, run.options); },
      [&] { return reference::linear_weight_grad(as_matrix(x.plain()), as_matrix(dy.plain())); });
}

nb::object linear_bias_grad(Arg grad_output, Arg out, Arg threads, Arg isa) {
  const Run run(grad_output, threads, isa);
  const Input dy(run, "grad_output", grad_output);
  return compute(
      run, out, [&] { return linear_bias_grad_shape(matrix_shape(dy.shape())); },
      [&](const View& db) { samebits::linear_bias_grad(as_matrix(dy.view()), db, run.options); },
      [&] { return reference::linear_bias_grad(as_matrix(dy.plain())); });
}

nb::object batch_norm(Arg input, Arg running_mean, Arg running_var, Arg weight, Arg bias, Arg eps, Arg out, Arg threads,
                      Arg isa) {
  const Run run(input, threads, isa);
  const Input x(run, "input", input);
  const Input mean(run, "running_mean", running_mean);
  const Input variance(run, "running_var", running_var);
  const OptionalInput w(run, "weight", weight);
  const OptionalInput b(run, "bias", bias);
  const float epsilon = to_float("eps", eps);
  return compute(
      run, out, [&] { return x.shape(); },
      [&](const View& y) {
        samebits::batch_norm(x.view(), {mean.view(), variance.view(), w.view(), b.view(), epsilon}, y, run.options);
      },
      [&] { return reference::batch_norm(x.plain(), mean.plain(), variance.plain(), w.plain(), b.plain(), epsilon); });
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(error.code() == ErrorCode::out_of_memory ? PyExc_MemoryError : PyExc_ValueError, error.what());
  }
}

void bind_operations(nb::module_& module) {
  nb::register_exception_translator(translate_error);
  module.attr("REFERENCE") = reference_marker();
  module.attr("VERSION") = nb::str(version().data(), version().size());
  module.def("default_threads", default_threads);
  module.def("default_isa", [] { return nb::str(to_string(default_isa()).data(), to_string(default_isa()).size()); });
  module.def("is_supported", [](Arg isa) { return is_supported(parse_isa(to_text("isa", isa))); });
  module.def(
      "to_size2",
      [](const char* name, Arg value) {
        const Size2 size = to_size2(name, value);
        return nb::make_tuple(size.height, size.width);
      },
      nb::arg(), nb::arg().none());
  define(module, "padding_sides", padding_sides);
  define(module, "permute", permute);
  define(module, "sum", sum);
  define(module, "max_pool2d", max_pool2d);
  define(module, "max_pool2d_grad", max_pool2d_grad);
  define(module, "avg_pool2d", avg_pool2d);
  define(module, "avg_pool2d_grad", avg_pool2d_grad);
  define(module, "conv2d", conv2d);
  define(module, "conv2d_input_grad", conv2d_input_grad);
  define(module, "conv2d_weight_grad", conv2d_weight_grad);
  define(module, "conv2d_bias_grad", conv2d_bias_grad);
  define(module, "linear", linear);
  define(module, "linear_input_grad", linear_input_grad);
  define(module, "linear_weight_grad", linear_weight_grad);
  define(module, "linear_bias_grad", linear_bias_grad);
  define(module, "batch_norm", batch_norm);
}

}  // namespace
}  // namespace samebits::python

NB_MODULE(_native, module) {
  samebits::python::SignalWatch::find_main_thread();
  samebits::python::bind_operations(module);
  nanobind::module_ training = module.def_submodule("training");
  samebits::python::bind_training(training);
}
