// The reports as JSON, whose keys are part of the interface. This is the only file here that includes nlohmann-json.
#include <bit>
#include <nlohmann/json.hpp>

#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"

namespace samebits::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string printed(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n'; }

Json json_of(const std::vector<const KernelVariant*>& kernels) {
  Json json = Json::object();
  for (const KernelVariant* kernel : kernels) json[std::string(kernel->name)] = to_string(kernel->isa);
  return json;
}

Json json_of(const Difference& difference) {
  Json json{{"same", difference.same()},
            {"shapes", {difference.left_shape.to_vector(), difference.right_shape.to_vector()}}};
  if (!difference.same_shape()) return json;
  json["differing"] = difference.count;
  json["with_nan"] = difference.nan_count;
  json["max_ulps"] = difference.most_ulps;
  if (const auto& first = difference.first) {
    json["first"] = first->index.to_vector();
    json["first_bits"] = {std::bit_cast<std::uint32_t>(first->left), std::bit_cast<std::uint32_t>(first->right)};
  }
  return json;
}

}  // namespace

std::string to_json(const OperationReport& report) {
  Json json{{"shape", report.shape.to_vector()},
            {"sha256", report.sha256},
            {"seconds", report.seconds},
            {"runs", report.runs},
            {"engine", report.from_reference ? "reference" : "fast"}};
  if (report.indices_sha256) json["indices_sha256"] = *report.indices_sha256;
  if (!report.from_reference || report.check) {
    json["threads"] = report.trace.threads;
    json["kernels"] = json_of(report.trace.kernels);
  }
  if (report.check) {
    Json& check = json["check"] = json_of(report.check->values);
    check["same"] = report.check->same();
    if (report.indices_sha256) check["differing_indices"] = report.check->differing_indices;
    check["reference_seconds"] = report.check->reference_seconds;
  }
  return printed(json);
}

std::string to_json(const ShapeReport& report) {
  const ConvCheck& answer = report.answer;
  Json json{{"output", {report.channels, answer.output_height, answer.output_width}},
            {"valid", answer.valid},
            {"direct", answer.direct},
            {"packed", answer.packed},
            {"failed_rule", answer.failed_rule.empty() ? Json() : Json(answer.failed_rule)}};
  if (report.engines_agree) json["check"]["same"] = *report.engines_agree;
  return printed(json);
}

std::string to_json(const Difference& difference) { return printed(json_of(difference)); }

std::string to_json(const InfoReport& report) {
  Json json{{"version", version()},
            {"cpu", report.cpu},
            {"memory_bytes", report.memory_bytes},
            {"isa", to_string(report.isa)},
            {"threads", report.threads}};
  for (const Isa isa : report.supported) json["supported"].push_back(to_string(isa));
  json["kernels"] = json_of(kernels_under(report.isa));
  return printed(json);
}

std::string to_json(const VerifyReport& report) {
  Json json{{"same", report.passed}, {"digest", report.digest}, {"version", version()}, {"cpu", report.cpu}};
  for (const Variant& variant : report.variants) {
    json["variants"].push_back({{"isa", to_string(variant.isa)}, {"threads", variant.threads}});
  }
  for (const VerifyRow& row : report.rows) {
    json["operations"].push_back({{"name", row.operation},
                                  {"cases", row.cases},
                                  {"sha256", row.sha256},
                                  {"same", row.passed},
                                  {"failures", row.failures}});
  }
  json["kernels_run"] = report.kernels_reached;
  json["kernels_not_run"] = report.kernels_not_reached;
  return printed(json);
}

}  // namespace samebits::cli
