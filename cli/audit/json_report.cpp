#include <optional>

#include <nlohmann/json.hpp>

#include "cli/audit/report.hpp"

namespace samebits::cli::audit {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json place_json(const Place& place) { return {{"name", place.name}, {"file", place.path}, {"line", place.line}}; }

Json places_json(const std::vector<Place>& places) {
  Json list = Json::array();
  for (const Place& place : places) list.push_back(place_json(place));
  return list;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

std::string json_report(const Map& map, const std::optional<std::string>& spec_dir, bool with_texts) {
  Json definitions = Json::array();
  for (const Document& document : map.documents) {
    for (const auto& [mirror, fast_code, properties, proofs, original_text] : document.entries) {
      definitions.push_back({{"document", document.name},
                             {"name", mirror.name},
                             {"kind", mirror.is_type ? "type" : "definition"},
                             {"source", document.citation},
                             {"line", mirror.cited_line},
                             {"mirror", place_json({mirror.name, document.mirror_path, mirror.line})},
                             {"departure", text_or_null(mirror.departure)},
                             {"fast", places_json(fast_code)},
                             {"why_no_fast", text_or_null(mirror.why_no_fast_code)},
                             {"properties", places_json(properties)},
                             {"proofs", places_json(proofs)},
                             {"fingerprint", mirror.fingerprint}});
      if (!with_texts) continue;
      definitions.back()["mirror_text"] = mirror.text;
      definitions.back()["document_text"] = original_text.empty() ? Json() : Json(original_text);
    }
  }
  Json problems = Json::array();
  for (const Problem& problem : map.problems) {
    problems.push_back({{"subject", problem.subject}, {"message", problem.message}});
  }
  const Json report{
      {"version", kFormatVersion},        {"ok", map.problems.empty()}, {"spec", text_or_null(spec_dir.value_or(""))},
      {"has_evidence", map.has_evidence}, {"definitions", definitions}, {"problems", problems}};
  return report.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace samebits::cli::audit
