#include "samebits/model.hpp"

#include "graph/files/onnx.hpp"
#include "graph/runner.hpp"

namespace samebits {

Model::Model(const std::filesystem::path& path, const ModelOptions& options) {
  const graph::Graph graph = graph::parse_onnx(graph::read_whole_file(path), path);
  runner_ = std::make_shared<const graph::Runner>(graph, options);
}

Model Model::from_bytes(std::string_view bytes, const ModelOptions& options) {
  return Model(std::make_shared<const graph::Runner>(graph::parse_onnx(bytes, std::nullopt), options));
}

const std::vector<TensorInfo>& Model::inputs() const noexcept { return runner_->inputs(); }
const std::vector<TensorInfo>& Model::outputs() const noexcept { return runner_->outputs(); }

std::map<std::string, Array> Model::run(const Feeds& feeds, const Options& options) const {
  std::map<std::string, Array> named;
  auto info = outputs().begin();
  for (Array& output : runner_->run(feeds, options)) named.emplace(info++->name, std::move(output));
  return named;
}

}  // namespace samebits
