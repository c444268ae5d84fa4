#include "cli/support/refusal.hpp"

#include <bit>
#include <cerrno>
#include <cstring>

namespace samebits::cli {
namespace {

constexpr std::size_t kMostQuotedBytes = 40;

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
  std::string text = "'";
  for (const unsigned char byte : bytes.substr(0, kMostQuotedBytes)) {
    if (byte == '\\') text += '\\';
    text += byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte)) : escaped(byte);
  }
  return text + (bytes.size() > kMostQuotedBytes ? "'..." : "'");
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

void refuse_with_errno(std::string_view action, std::string_view name) {
  const std::string reason = std::strerror(errno);
  throw Refusal("cannot " + std::string(action) + " " + std::string(name) + ": " + reason);
}

}  // namespace samebits::cli
