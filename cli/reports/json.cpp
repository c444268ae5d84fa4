// The reports as JSON, whose keys are part of the interface. This is the only file here that includes nlohmann-json.
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/arguments/grammar.hpp"
#include "cli/reports/reports.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/refusal.hpp"
#include "operations/text.hpp"

namespace samebits::cli {
namespace {

using namespace operations;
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
  if (difference.tolerance) json["within_tolerance"] = difference.passes();
  if (!difference.same_shape()) return json;
  json["differing"] = difference.count;
  json["with_nan"] = difference.nan_count;
  json["max_ulps"] = difference.most_ulps;
  json["max_abs_error"] = difference.most_absolute;  // An infinity becomes null.
  json["max_rel_error"] = difference.most_relative;
  if (difference.tolerance) json["beyond_tolerance"] = difference.beyond_count;
  if (const auto& first = difference.first) {
    json["first"] = first->index.to_vector();
    const auto bits = [](auto value) { return Json(bits_of(value)); };
    json["first_bits"] = {std::visit(bits, first->left), std::visit(bits, first->right)};
  }
  return json;
}

// The result's difference, with that of each further output under its name. "same" speaks for them all.
Json json_of(const OperationReport& report, Comparison comparison) {
  const std::optional<Difference>& result = report.outputs.front().*comparison;
  Json json = result ? json_of(*result) : Json::object();
  json["same"] = *report.same(comparison);
  for (const OutputReport& output : std::span(report.outputs).subspan(1)) {
    if (!(output.*comparison)) continue;
    json["differing_" + std::string(output.name)] = (output.*comparison)->count;
    json[std::string(output.name)] = json_of(*(output.*comparison));
  }
  return json;
}

Json default_of(const AttributeInfo& attribute) {
  if (attribute.type == AttributeType::choice) return default_text(attribute);
  return attribute.fallback.index() != 0 ? Json::parse(default_text(attribute)) : Json();
}

// A real is printed as the float64 that equals it. JSON has no infinity, so that is a string.
Json json_of(const AttributeInfo& attribute, const Value& value) {
  if (const auto* list = std::get_if<Dims>(&value)) return list->to_vector();
  if (const auto* size = std::get_if<Size2>(&value)) return {size->height, size->width};
  if (const auto* sides = std::get_if<Padding>(&value)) return {sides->top, sides->left, sides->bottom, sides->right};
  if (const auto* factors = std::get_if<ScaleFactors>(&value))
    return std::vector(factors->values.begin(), factors->values.begin() + factors->count);
  if (const auto* word = std::get_if<Word>(&value)) return attribute.words[word->index];
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* seed = std::get_if<std::uint64_t>(&value)) return *seed;
  if (const auto* real = std::get_if<float>(&value))
    return std::isinf(*real) ? Json(*real > 0 ? "inf" : "-inf") : Json(*real);
  return default_of(attribute);
}

Json json_of(const AttributeInfo& attribute) {
  const Json fallback = default_of(attribute);
  Json json{{"name", attribute.name}, {"type", name_of(attribute.type)}, {"required", attribute.required()},
            {"default", fallback},    {"flags", flags_of(attribute)},    {"help", attribute.help}};
  for (const std::string_view word : attribute.words) json["words"].push_back(word);
  return json;
}

template <class Info>
Json tensor_json(const Info& info, bool optional) {
  return {{"name", info.name}, {"type", name_of(info.type)}, {"optional", optional}, {"help", info.help}};
}

Json json_of(const Operation& operation) {
  Json json{{"name", operation.name}, {"summary", operation.summary}, {"subcommands", subcommand_for(operation).names}};
  for (const char* key : {"inputs", "attributes", "outputs"}) json[key] = Json::array();
  for (const InputInfo* input : operation.inputs) json["inputs"].push_back(tensor_json(*input, input->optional));
  for (const AttributeInfo* attribute : operation.attributes) json["attributes"].push_back(json_of(*attribute));
  for (const auto& [output, shape] : operation.outputs) {
    json["outputs"].push_back(tensor_json(*output, output->optional || (output->updates && output->updates->optional)));
  }
  json["engines"] = Json::array({"fast", "reference"});
  if (operation.spec.run != nullptr) json["engines"].push_back("spec");
  return json;
}

Json json_of(const ModelTrace::Entry& entry) {
  Json json{{"kind", entry.kind}};
  if (!entry.name.empty()) json["name"] = entry.name;
  if (!entry.op_type.empty()) json["operator"] = entry.op_type;
  json["sha256"] = entry.sha256;
  return json;
}

Json json_of(const ModelReport::Verdict& verdict) {
  Json json = verdict.difference ? json_of(*verdict.difference) : Json::object();
  json["same"] = !verdict.first;
  if (verdict.first) json["at"] = json_of(*verdict.first);
  return json;
}

constexpr int kTraceFormat = 1;

}  // namespace

std::string to_json(const OperationReport& report) {
  Json json{{"shape", report.outputs.front().shape.to_vector()},
            {"sha256", report.outputs.front().sha256},
            {"seconds", report.seconds},
            {"runs", report.runs},
            {"engine", name_of(report.engine)}};
  for (const OutputReport& output : std::span(report.outputs).subspan(1)) {
    json[std::string(output.name) + "_sha256"] = output.sha256;
  }
  if (report.trace) {
    json["threads"] = report.trace->threads;
    json["kernels"] = json_of(report.trace->kernels);
    if (report.trace->record_plans) json["plans"] = report.trace->plans;
  }
  if (report.same(&OutputReport::check).has_value()) {
    json["check"] = json_of(report, &OutputReport::check);
    json["check"]["reference_seconds"] = report.reference_seconds;
  }
  if (report.same(&OutputReport::expect).has_value()) json["expect"] = json_of(report, &OutputReport::expect);
  if (!report.warnings.empty()) json["warnings"] = report.warnings;
  return printed(json);
}

std::string to_json(std::span<const Operation> table) {
  Json json;
  for (const Operation& operation : table) json["operations"].push_back(json_of(operation));
  return printed(json);
}

std::string to_json(const std::vector<FileDigest>& digests) {
  Json json;
  for (const auto& [path, type, shape, sha256] : digests) {
    json["files"].push_back(
        {{"path", path}, {"type", to_string(type)}, {"shape", shape.to_vector()}, {"sha256", sha256}});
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

std::string to_json(const std::vector<VectorCase>& cases) {
  Json list = Json::array();
  for (const VectorCase& each : cases) {
    const Operation& operation = each.call.operation();
    Json attributes = Json::object();
    for (std::size_t index = 0; index < operation.attributes.size(); ++index) {
      const AttributeInfo& attribute = *operation.attributes[index];
      attributes[std::string(attribute.name)] = json_of(attribute, each.call.attributes[index]);
    }
    list.push_back({{"name", each.name},
                    {"operation", operation.name},
                    {"attributes", attributes},
                    {"inputs", each.inputs},
                    {"outputs", each.outputs}});
  }
  return Json{{"version", 1}, {"samebits", version()}, {"cases", list}}.dump(1) + '\n';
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

std::string to_json(const ModelReport& report) {
  Json json{{"outputs", Json::object()},           {"nodes", report.nodes},     {"fused", report.fused},
            {"load_seconds", report.load_seconds}, {"seconds", report.seconds}, {"runs", report.runs}};
  // The names differ, and looking each up would take quadratic time.
  auto& outputs = json["outputs"].get_ref<Json::object_t&>();
  outputs.reserve(report.outputs.size());
  for (const auto& [name, type, shape, sha256, file] : report.outputs) {
    Json output{{"shape", shape.to_vector()}, {"sha256", sha256}, {"type", to_string(type)}};
    if (!file.empty()) output["file"] = file;
    outputs.emplace_back(name, std::move(output));
  }
  if (report.check) json["check"] = json_of(*report.check);
  if (report.expect) json["expect"] = json_of(*report.expect);
  if (!report.profile) return printed(json);
  Json& profile = json["profile"] = Json::array();
  for (const auto& [nodes, op_types, seconds] : *report.profile) {
    profile.push_back({{"nodes", nodes}, {"operators", op_types}, {"seconds", seconds}});
  }
  return printed(json);
}

// An entry to a line, so that `diff` reads it too.
std::string to_json(const ModelTrace& trace) {
  std::string text = R"({"samebits_trace":)" + std::to_string(kTraceFormat) + R"(,"entries":[)" + '\n';
  for (const ModelTrace::Entry& entry : trace.entries) {
    text += (&entry == trace.entries.data() ? ' ' : ',') + printed(json_of(entry));
  }
  return text + "]}\n";
}

ModelTrace parse_trace(const std::string& text, const std::string& file) try {
  const auto json = nlohmann::json::parse(text);
  if (const int format = json.at("samebits_trace"); format != kTraceFormat) {
    throw Refusal(graph::named(file) + " is a trace of format " + std::to_string(format) +
                  "; this version reads format 1");
  }
  ModelTrace trace;
  for (const auto& entry : json.at("entries")) {
    trace.entries.push_back(
        {entry.at("kind"), entry.value("name", ""), entry.value("operator", ""), entry.at("sha256")});
  }
  return trace;
} catch (const nlohmann::json::exception&) {
  throw Refusal(graph::named(file) + " is not a trace, or is damaged; --expect takes a file that --trace wrote");
}

}  // namespace samebits::cli
