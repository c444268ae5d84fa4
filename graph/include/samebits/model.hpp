#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "samebits/array.hpp"
#include "samebits/error.hpp"
#include "samebits/files.hpp"
#include "samebits/fused.hpp"
#include "samebits/options.hpp"

// ONNX models. They are in the target `samebits::model`, and docs/onnx.md says what is supported.
namespace samebits {

namespace graph {
class Runner;
}  // namespace graph

/// One axis of a model's input or output.
struct AxisInfo {
  std::optional<std::int64_t> extent;  ///< Absent if it may vary.
  std::string name;                    ///< What the model calls an extent that varies, if anything.
};

/// An input or an output, as the model declares it.
struct TensorInfo {
  std::string name;                           ///< Its name in the graph.
  DataType type;                              ///< Its element type.
  std::optional<std::vector<AxisInfo>> axes;  ///< Absent if the model does not give the rank.
};

/// How a model is loaded.
struct ModelOptions {
  Fused fused = Fused::no;     ///< The order of every product. It changes the bits.
  std::int64_t max_bytes = 0;  ///< The limit on the weights and one run's tensors together; 0 is the machine's memory.
};

/// A model's inputs, by name.
using Feeds = std::map<std::string, ArrayView>;

/// A loaded model. Its results are those of its nodes, run one at a time as they are written. Any number of threads may
/// run it at once, and copies share its weights.
class Model {
 public:
  /// Reads and checks a file, and any weights that lie beside it. Throws Error: with `ErrorCode::unsupported`, and a
  /// list of all that is lacking, for a valid model that is beyond this library.
  explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});
  /// The same for a file's contents, which must hold all the weights.
  static Model from_bytes(std::string_view bytes, const ModelOptions& options = {});

  /// The inputs that a run needs, in the model's order.
  const std::vector<TensorInfo>& inputs() const noexcept;
  /// The outputs, in the model's order.
  const std::vector<TensorInfo>& outputs() const noexcept;

  /// Every output, by name. The first run on some shapes plans for them, and later ones reuse that plan. Throws Error
  /// if the feeds do not fit the model, or if a node refuses its inputs.
  std::map<std::string, Array> run(const Feeds& feeds, const Options& options = {}) const;

 private:
  explicit Model(std::shared_ptr<const graph::Runner> runner) : runner_(std::move(runner)) {}

  std::shared_ptr<const graph::Runner> runner_;
};

}  // namespace samebits
