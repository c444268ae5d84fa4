// The subcommand that runs a model.
#include "cli/arguments/grammar.hpp"
#include "operations/text.hpp"

namespace samebits::cli {
namespace {

Argument path_flag(std::vector<std::string> names, std::string placeholder, std::string help,
                   std::optional<std::string> ModelRequest::*target) {
  return {std::move(names), std::move(placeholder), std::move(help), [target](Arguments& a, std::string_view path) {
            if (path.empty()) throw operations::BadText("it takes a path");
            a.model.*target = path;
          }};
}

Argument model_toggle(std::string name, std::string help, bool ModelRequest::*target) {
  return {{std::move(name)}, "", std::move(help), [target](Arguments& a, std::string_view) { a.model.*target = true; }};
}

std::vector<Argument> model_arguments() {
  const auto store_feed = [](Arguments& a, std::string_view word) {
    if (word.find('=') == std::string_view::npos) throw operations::BadText("it takes NAME=FILE.npy");
    a.model.feeds.emplace_back(word);
  };
  return {
      {{"MODEL"}, "FILE", "An ONNX file", [](Arguments& a, std::string_view path) { a.model.path = path; }, {}, true},
      {{"INPUT"}, "FILE", "NAME=FILE.npy, for each of the model's inputs", store_feed, {}, false, true},
      path_flag({"-o", "--output"}, "DIR", "Write each output to DIR/NAME.npy", &ModelRequest::directory),
      model_toggle("--fused", std::string(operations::kFused.help), &ModelRequest::fused),
      toggle("--check", "Compare every node's bits with the reference's", &Arguments::check),
      path_flag({"--trace"}, "FILE", "Write a digest of the model, the inputs and each node", &ModelRequest::trace),
      path_flag({"--expect"}, "FILE", "Name the first place that differs from this trace, and end with status 1",
                &ModelRequest::expect),
      model_toggle("--profile", "Report the time of each node", &ModelRequest::profile),
      repeat_flag(),
      threads_flag(),
      isa_flag(),
      toggle("--cast", "Convert each input to the type that the model needs", &Arguments::cast),
      json_flag()};
}

}  // namespace

Subcommand model_subcommand() {
  return {Command::run,
          {"run"},
          "Run an ONNX model",
          "transformer_model.onnx tokens=tokens.npy -o results",
          model_arguments};
}

}  // namespace samebits::cli
