#include "graph/support/text.hpp"

#include <bit>
#include <cstdio>

namespace samebits::graph {
namespace {

// A byte as C would write it in a string, such as \n or \x1b.
std::string escaped(unsigned char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  constexpr std::string_view kDigits = "0123456789abcdef";
  return {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
}

// Besides the control characters: line separators, and the marks that turn the direction of text.
bool is_shown(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) { return first <= code && code <= last; };
  return within(0x20, 0x10ffff) && !within(0x7f, 0x9f) && !within(0x2028, 0x202e) && !within(0x2066, 0x2069) &&
         !within(0xd800, 0xdfff);
}

// The bytes of the first character, or 0 if it is malformed or not to be shown.
std::size_t shown_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return is_shown(lead) ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7f >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (std::countl_one(byte) != 1) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr char32_t kLeastCode[] = {0, 0, 0x80, 0x800, 0x10000};
  return code >= kLeastCode[length] && is_shown(code) ? length : 0;
}

}  // namespace

std::string quote(std::string_view bytes) {
  constexpr std::size_t kMostQuotedBytes = 40;
  std::string text = "'";
  for (const unsigned char byte : bytes.substr(0, kMostQuotedBytes)) {
    if (byte == '\\') text += '\\';
    text += byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte)) : escaped(byte);
  }
  return text + (bytes.size() > kMostQuotedBytes ? "'..." : "'");
}

std::string named(std::string_view name) {
  constexpr std::size_t kMostBytes = 200;
  return "'" + printable(name.substr(0, kMostBytes)) + (name.size() > kMostBytes ? "'..." : "'");
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = shown_length(text);
    shown += length > 0 ? std::string(text.substr(0, length)) : escaped(text.front());
    text.remove_prefix(length > 0 ? length : 1);
  }
  return shown;
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

std::string bytes_text(std::int64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
  double amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; amount /= 1024) ++prefix;
  char text[16];
  std::snprintf(text, sizeof text, "%.1f %ciB", amount, *prefix);
  return text;
}

}  // namespace samebits::graph
