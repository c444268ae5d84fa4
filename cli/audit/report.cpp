#include "cli/audit/report.hpp"

#include <algorithm>
#include <iomanip>
#include <optional>
#include <sstream>

namespace samebits::cli::audit {
namespace {

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

// Each line in pieces of at most `width` characters, cut after a space or a comma where there is one.
std::vector<std::string> wrapped(const std::vector<std::string>& lines, std::size_t width) {
  constexpr std::size_t kIndent = 6;
  std::vector<std::string> pieces;
  for (std::string line : lines) {
    std::ranges::replace(line, '\t', ' ');
    std::erase(line, '\r');
    std::size_t done = 0;
    for (std::size_t indent = 0; done < line.size() || indent == 0; indent = kIndent) {
      const std::string piece = line.substr(done, width - indent);
      const std::size_t gap = piece.find_last_of(" ,");
      const bool cuts = done + piece.size() < line.size() && gap != std::string::npos && gap > width / 3;
      const std::size_t length = cuts ? gap + 1 : piece.size();
      pieces.push_back(std::string(indent, ' ') + piece.substr(0, length));
      done += length;
    }
  }
  return pieces;
}

// The document's text on the left, if it was read, and the mirror's on the right.
void print_texts(const Entry& entry, std::ostream& out) {
  constexpr std::size_t kColumn = 57;
  if (entry.original_text.empty()) {
    for (const std::string& line : entry.mirror.text) out << "  " << line << '\n';
    return;
  }
  std::vector<std::string> left = wrapped(entry.original_text, kColumn), right = wrapped(entry.mirror.text, kColumn);
  left.insert(left.begin(), {"the document", std::string(kColumn, '-')});
  right.insert(right.begin(), {"the mirror", std::string(kColumn, '-')});
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  for (std::size_t row = 0; row < left.size(); ++row) {
    out << "  " << std::left << std::setw(kColumn) << left[row] << " |" << (right[row].empty() ? "" : " ") << right[row]
        << '\n';
  }
}

void print_entry(const Document& document, const Entry& entry, bool with_texts, std::ostream& out) {
  const Mirror& mirror = entry.mirror;
  const auto row = [&out](const char* label, const std::string& text) {
    if (!text.empty()) out << "  " << std::left << std::setw(11) << label << text << '\n';
  };
  const auto rows = [&row](const char* label, const std::vector<Place>& places) {
    for (const Place& place : places) row(label, place.name + "  " + place.path + ':' + std::to_string(place.line));
  };
  out << document.name << '.' << mirror.name << '\n';
  if (with_texts) {
    print_texts(entry, out);
    out << '\n';
  }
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

template <class Test>
std::size_t count_entries(const Document& document, const Test& test) {
  return std::ranges::count_if(document.entries, test);
}

void print_verdict(const Map& map, const std::optional<std::string>& spec_dir, std::ostream& out) {
  std::size_t entries = 0;
  std::size_t types = 0;
  for (const Document& document : map.documents) {
    entries += document.entries.size();
    types += count_entries(document, [](const Entry& entry) { return entry.mirror.is_type; });
  }
  out << counted(entries - types, "definition") << " and " << counted(types, "type") << ", "
      << (spec_dir ? "compared with the documents in " + *spec_dir : "not compared with the documents (see --spec)")
      << ": " << (map.problems.empty() ? "no problems" : counted(map.problems.size(), "problem")) << '\n';
  for (const Problem& problem : map.problems) out << "PROBLEM: " << problem.subject << ' ' << problem.message << '\n';
  if (!map.has_evidence) {
    out << "This samebits was built without the properties/ folder, so the map lists no properties or proofs, and the "
           "audit does not check for them.\n";
  }
  out << "\nThe audit checks that each definition has a mirror, fast code or a reason for none, and a test or a "
         "proof.\n"
      << (spec_dir ? "It also checks that the documents are, token for token, those that were mirrored, and that each\n"
                     "mirror has its original's parameters and calls.\n"
                   : "")
      << "It runs no test, and does not show that a mirror means what its original does. Reading the two side by side\n"
         "(--spec DIR NAME) and the tests that are listed do that.\n";
}

void print_summary(const Map& map, std::ostream& out) {
  const auto row = [&out](const std::string& name, const auto&... cells) {
    out << std::left << std::setw(27) << name << std::right;
    ((out << std::setw(12) << cells), ...);
    out << '\n';
  };
  row("document", "mirrored", "departures", "fast code", "properties", "proofs");
  for (const Document& document : map.documents) {
    row(document.name, document.entries.size(),
        count_entries(document, [](const Entry& entry) { return !entry.mirror.departure.empty(); }),
        count_entries(document, [](const Entry& entry) { return !entry.fast_code.empty(); }),
        count_entries(document, [](const Entry& entry) { return !entry.properties.empty(); }),
        count_entries(document, [](const Entry& entry) { return !entry.proofs.empty(); }));
  }
}

}  // namespace

std::string text_report(const Map& map, const std::optional<std::string>& spec_dir, bool with_texts) {
  std::ostringstream out;
  if (!with_texts) {
    print_verdict(map, spec_dir, out);
    print_summary(map, out << '\n');
    out << '\n';
  }
  for (const Document& document : map.documents) {
    for (const Entry& entry : document.entries) print_entry(document, entry, with_texts, out);
  }
  if (with_texts) print_verdict(map, spec_dir, out);
  return out.str();
}

std::string markdown_tables(const Map& map) {
  std::ostringstream out;
  for (const Document& document : map.documents) {
    out << "\n### " << document.name << "\n\n"
        << document.citation << ". Mirror: [" << document.mirror_path << "](../" << document.mirror_path << ").\n\n"
        << "| Line | Definition and mirror | Fast code | Properties | Proofs |\n|---|---|---|---|---|\n";
    for (const auto& [mirror, fast_code, properties, proofs, original_text] : document.entries) {
      out << "| " << mirror.cited_line << " | " << (mirror.is_type ? "type `" : "`") << mirror.name << '`'
          << (mirror.departure.empty() ? "" : "<br>Departure: " + mirror.departure) << " | "
          << (fast_code.empty() ? "None: " + mirror.why_no_fast_code : links(fast_code)) << " | " << links(properties)
          << " | " << links(proofs) << " |\n";
    }
  }
  return out.str();
}

}  // namespace samebits::cli::audit
