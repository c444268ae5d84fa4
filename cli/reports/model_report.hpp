// What `samebits run` has found.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/reports/difference.hpp"
#include "samebits/array.hpp"

namespace samebits::cli {

// The digests of one run, from the model to its outputs. docs/onnx.md gives the format of its file.
struct ModelTrace {
  struct Entry {
    std::string kind;  // "order", "model", "weights", "input", "node" or "output".
    std::string name;
    std::string op_type;
    std::string sha256;

    // Such as "node 'conv1' (Conv)".
    std::string title() const;
  };

  std::vector<Entry> entries;
};

struct ModelReport {
  struct Output {
    std::string name;
    DataType type;
    Shape shape;
    std::string sha256;
    std::string file = {};  // If it was written.
  };
  struct Step {
    std::vector<std::string> nodes, op_types;
    double seconds;
  };
  // The first place where two runs differ, if there is one.
  struct Verdict {
    std::optional<ModelTrace::Entry> first = std::nullopt;
    std::optional<Difference> difference = std::nullopt;
  };

  std::size_t nodes = 0;
  bool fused = false;
  std::vector<Output> outputs = {};
  double load_seconds = 0;
  double seconds = 0;  // The median.
  std::int64_t runs = 1;
  std::optional<Verdict> check = std::nullopt, expect = std::nullopt;
  std::optional<std::vector<Step>> profile = std::nullopt;
};

std::string to_text(const ModelReport& report);
std::string to_json(const ModelReport& report);

std::string to_json(const ModelTrace& trace);
// Throws Refusal, which names the file, unless the text is a trace.
ModelTrace parse_trace(const std::string& text, const std::string& file);

}  // namespace samebits::cli
