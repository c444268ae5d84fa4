// `samebits._native.models`. Python copies a parsed file into a Graph, and everything else happens in the runner.

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "graph/runner.hpp"
#include "python/src/bindings.hpp"
#include "python/src/run.hpp"

namespace samebits::python {
namespace {

using graph::Graph;
using graph::Integers;
using graph::Runner;
using graph::StoredTensor;
using Axes = std::optional<std::vector<std::pair<std::optional<std::int64_t>, std::string>>>;
using Feed = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void make_tensor(StoredTensor* self, std::string name, int type, Integers shape, const std::optional<nb::bytes>& raw,
                 std::vector<float> floats, Integers integers,
                 std::optional<std::map<std::string, std::string>> external) {
  new (self) StoredTensor{std::move(name),    type,
                          std::move(shape),   raw ? std::make_shared<std::string>(text_of(*raw)) : nullptr,
                          std::move(floats),  std::move(integers),
                          std::move(external)};
}

// `kind` is the place of an alternative of Attribute.
graph::Attribute attribute_of(std::size_t kind, nb::handle value) {
  using Rule = graph::AttributeRule;
  if (kind == Rule::integer) return nb::cast<std::int64_t>(value);
  if (kind == Rule::real) return nb::cast<float>(value);
  if (kind == Rule::word) return text_of(nb::cast<nb::bytes>(value));
  if (kind == Rule::integers) return nb::cast<Integers>(value);
  if (kind == Rule::reals) return nb::cast<std::vector<float>>(value);
  if (kind == Rule::tensor) return std::make_shared<const StoredTensor>(nb::cast<StoredTensor>(value));
  return {};
}

void declare(Graph& graph, bool is_input, std::string name, int type, const Axes& axes) {
  graph::Declaration& declared =
      (is_input ? graph.inputs : graph.outputs).emplace_back(graph::Declaration{std::move(name), type});
  if (!axes) return;
  declared.axes.emplace();
  for (const auto& [extent, label] : *axes) declared.axes->push_back({extent, label});
}

template <class Element>
void add_if_of_type(Feeds& feeds, const std::string& name, const Feed& array) {
  if (array.dtype() != nb::dtype<Element>()) return;
  feeds.emplace(name, BasicView<const Element>(static_cast<const Element*>(array.data()),
                                               std::span(array.shape_ptr(), array.ndim())));
}

nb::object to_numpy(samebits::Array array) {
  auto* const kept = new samebits::Array(std::move(array));
  const nb::capsule owner(kept, [](void* pointer) noexcept { delete static_cast<samebits::Array*>(pointer); });
  return kept->view().visit([&]<class Element>(const BasicView<const Element>& view) {
    const std::vector<std::size_t> shape(view.shape().begin(), view.shape().end());
    return nb::ndarray<nb::numpy>(const_cast<Element*>(view.data()), shape.size(), shape.data(), owner, nullptr,
                                  nb::dtype<Element>())
        .cast();
  });
}

nb::list run_model(const Runner& runner, const std::map<std::string, Feed>& arrays, nb::handle threads,
                   nb::handle isa) {
  Feeds feeds;
  for (const auto& [name, array] : arrays) {
    add_if_of_type<float>(feeds, name, array);
    add_if_of_type<std::int32_t>(feeds, name, array);
    add_if_of_type<std::int64_t>(feeds, name, array);
    add_if_of_type<bool>(feeds, name, array);
  }
  const Run run(nb::none(), threads, isa);
  nb::list results;
  for (samebits::Array& output : without_gil([&] {
         return run.engine == operations::Engine::fast ? runner.run(feeds, run.options)
                                                       : runner.run_plainly(feeds, run.engine, run.options);
       })) {
    results.append(to_numpy(std::move(output)));
  }
  return results;
}

nb::list described(const std::vector<TensorInfo>& tensors) {
  nb::list all;
  for (const auto& [name, type, axes] : tensors) {
    nb::list shape;
    for (const auto& [extent, label] : axes.value_or(std::vector<AxisInfo>())) {
      shape.append(extent || label.empty() ? nb::cast(extent) : nb::cast(label));
    }
    all.append(nb::make_tuple(name, to_string(type), shape));
  }
  return all;
}

// For each row: its name, its first opset, its types, and its attributes with the words or numbers that they may be.
nb::list supported() {
  nb::list rows;
  for (const graph::Operator& row : graph::operators()) {
    nb::list types, attributes;
    for (const DataType type : {DataType::float32, DataType::int32, DataType::int64, DataType::boolean}) {
      if ((row.types >> int(type) & 1) != 0) types.append(to_string(type));
    }
    for (const graph::AttributeRule& rule : row.attributes) {
      attributes.append(nb::make_tuple(rule.name, rule.first_opset, rule.words, rule.numbers));
    }
    rows.append(nb::make_tuple(row.name, row.first_opset, types, attributes));
  }
  return rows;
}

}  // namespace

void bind_models(nb::module_ module) {
  nb::class_<StoredTensor>(module, "Tensor")
      .def("__init__", make_tensor, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg().none());
  nb::class_<Graph>(module, "Graph")
      .def(nb::init<>())
      .def("set_opset", [](Graph& graph, std::int64_t opset) { graph.opset = opset; })
      .def("set_file", [](Graph& graph, const nb::bytes& path) { graph.file = text_of(path); })
      .def("declare", declare, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("add_weight", [](Graph& graph, const StoredTensor& weight) { graph.weights.push_back(weight); })
      .def("add_node",
           [](Graph& graph, std::string op_type, std::vector<std::string> inputs, std::vector<std::string> outputs,
              std::string name, std::string domain) {
             graph.nodes.push_back(
                 {std::move(op_type), std::move(inputs), std::move(outputs), {}, std::move(name), std::move(domain)});
           })
      .def(
          "add_attribute",
          [](Graph& graph, std::string name, std::size_t kind, nb::handle value) {
            graph.nodes.at(graph.nodes.size() - 1).attributes.emplace_back(std::move(name), attribute_of(kind, value));
          },
          nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Runner>(module, "Runner")
      .def(
          "__init__",
          [](Runner* self, const Graph& graph, bool fused, nb::handle threads, nb::handle isa) {
            const Run run(nb::none(), threads, isa);
            without_gil([&] { new (self) Runner(graph, {Fused{fused}}, run.options); });
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def("inputs", [](const Runner& runner) { return described(runner.inputs()); })
      .def("outputs", [](const Runner& runner) { return described(runner.outputs()); })
      .def("run", run_model, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("supported", supported);
  module.attr("OPSETS") = nb::make_tuple(graph::kOldestOpset, graph::kNewestOpset);
}

}  // namespace samebits::python
