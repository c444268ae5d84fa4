#include "cli/audit/report.hpp"

#include <iomanip>
#include <optional>
#include <sstream>

namespace samebits::cli::audit {
namespace {

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

void print_entry(const Document& document, const Entry& entry, std::ostream& out) {
  const Mirror& mirror = entry.mirror;
  const auto row = [&out](const char* label, const std::string& text) {
    if (!text.empty()) out << "  " << std::left << std::setw(11) << label << text << '\n';
  };
  const auto rows = [&row](const char* label, const std::vector<Place>& places) {
    for (const Place& place : places) row(label, place.name + "  " + place.path + ':' + std::to_string(place.line));
  };
  out << document.name << '.' << mirror.name << '\n';
  row(mirror.is_type ? "type" : "definition", document.citation + ':' + std::to_string(mirror.cited_line));
  rows("mirror", {{mirror.name, document.mirror_path, mirror.line}});
  row("departure", mirror.departure);
  rows("fast", entry.fast_code);
  if (!mirror.why_no_fast_code.empty()) row("fast", "none: " + mirror.why_no_fast_code);
  rows("property", entry.properties);
  rows("proof", entry.proofs);
  out << '\n';
}

std::string links(const std::vector<Place>& places) {
  std::string cell;
  for (const Place& place : places) cell += (cell.empty() ? "[" : "<br>[") + place.name + "](../" + place.path + ')';
  return cell;
}

}  // namespace

std::string text_report(const Map& map, const std::optional<std::string>& spec_dir) {
  std::ostringstream out;
  std::size_t definitions = 0;
  std::size_t types = 0;
  for (const Document& document : map.documents) {
    for (const Entry& entry : document.entries) {
      print_entry(document, entry, out);
      ++(entry.mirror.is_type ? types : definitions);
    }
  }
  for (const Problem& problem : map.problems) out << "PROBLEM: " << problem.subject << ' ' << problem.message << '\n';
  if (!map.has_evidence) {
    out << "This samebits was built without the properties/ folder, so the map lists no properties or proofs, and the "
           "audit does not check for them.\n";
  }
  out << counted(definitions, "definition") << " and " << counted(types, "type") << ", "
      << (spec_dir ? "compared with the documents in " + *spec_dir : "not compared with the documents (see --spec)")
      << ": " << (map.problems.empty() ? "no problems" : counted(map.problems.size(), "problem")) << '\n';
  return out.str();
}

std::string markdown_tables(const Map& map) {
  std::ostringstream out;
  for (const Document& document : map.documents) {
    out << "\n### " << document.name << "\n\n"
        << document.citation << ". Mirror: [" << document.mirror_path << "](../" << document.mirror_path << ").\n\n"
        << "| Line | Definition and mirror | Fast code | Properties | Proofs |\n|---|---|---|---|---|\n";
    for (const auto& [mirror, fast_code, properties, proofs] : document.entries) {
      out << "| " << mirror.cited_line << " | " << (mirror.is_type ? "type `" : "`") << mirror.name << '`'
          << (mirror.departure.empty() ? "" : "<br>Departure: " + mirror.departure) << " | "
          << (fast_code.empty() ? "None: " + mirror.why_no_fast_code : links(fast_code)) << " | " << links(properties)
          << " | " << links(proofs) << " |\n";
    }
  }
  return out.str();
}

}  // namespace samebits::cli::audit
