// What each subcommand has to say, as plain data, and its two forms.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/reports/difference.hpp"
#include "cli/reports/model_report.hpp"
#include "operations/call.hpp"
#include "samebits/conv_check.hpp"
#include "samebits/options.hpp"

namespace samebits::cli {

struct OutputReport {
  std::string_view name;
  Shape shape;
  std::string sha256;
  std::optional<Difference> check = {};   // From the other engine's.
  std::optional<Difference> expect = {};  // From the expected file.
};

// One of those two comparisons.
using Comparison = std::optional<Difference> OutputReport::*;

// One conformance case. The maps lead from a parameter's name to its file.
struct VectorCase {
  std::string name;
  operations::Call call;  // Only its attributes are read.
  std::map<std::string, std::string> inputs = {}, outputs = {};
};

struct OperationReport {
  std::string title;
  std::vector<OutputReport> outputs = {};  // The first is "the result".
  operations::AnyConstView values = {};    // The result, if it is small enough to show.
  operations::Engine engine = operations::Engine::fast;
  std::optional<Trace> trace;  // If the fast engine ran.
  double seconds = 0;
  std::int64_t runs = 1;
  double reference_seconds = 0;
  std::vector<std::string> warnings;

  // Whether every output that was compared is the same. Nothing if none was.
  std::optional<bool> same(Comparison comparison) const {
    std::optional<bool> all;
    for (const OutputReport& output : outputs) {
      if (output.*comparison) all = all.value_or(true) && (output.*comparison)->same();
    }
    return all;
  }
};

struct FileDigest {
  std::string path;
  DataType type;
  Shape shape;
  std::string sha256;
};

struct ShapeReport {
  std::uint64_t channels = 0;
  ConvCheck answer;
  std::optional<bool> engines_agree;
};

struct InfoReport {
  std::string cpu;
  std::int64_t memory_bytes = 0;
  std::vector<Isa> supported;
  Isa isa = Isa::automatic;
  int threads = 0;
};

// One instruction set at one thread count.
struct Variant {
  Isa isa;
  int threads;
};

struct VerifyRow {
  std::string operation;
  std::size_t cases = 0;
  Shape largest_input;
  double reference_seconds = 0;
  double fast_seconds = 0;   // On the fastest variant.
  std::vector<bool> passed;  // For each variant.
  std::string sha256;        // Of the fixed cases on the first variant.
  std::vector<std::string> failures;
};

struct VerifyReport {
  std::string cpu;
  bool small = false;
  std::vector<Variant> variants;
  std::vector<VerifyRow> rows;
  std::vector<std::string> kernels_reached, kernels_not_reached;
  std::string digest;
  bool passed = true;
};

std::string to_text(const OperationReport& report);
std::string to_text(std::span<const operations::Operation> table);
std::string to_text(const std::vector<FileDigest>& digests);
std::string to_text(const ShapeReport& report);
std::string to_text(const Difference& difference);
std::string to_text(const InfoReport& report);
// The table is printed as it grows.
std::string table_head(const VerifyReport& report);
std::string table_row(const VerifyReport& report, const VerifyRow& row);
std::string table_foot(const VerifyReport& report);
// How two tensors differ, on one line.
std::string summary(const Difference& difference);

std::string to_json(const OperationReport& report);
std::string to_json(const std::vector<VectorCase>& cases);
std::string to_json(std::span<const operations::Operation> table);
std::string to_json(const std::vector<FileDigest>& digests);
std::string to_json(const ShapeReport& report);
std::string to_json(const Difference& difference);
std::string to_json(const InfoReport& report);
std::string to_json(const VerifyReport& report);

}  // namespace samebits::cli
