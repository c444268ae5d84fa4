#include "cli/npy/error.hpp"

#include <cerrno>
#include <cstring>

namespace samebits::cli {

void refuse_with_errno(std::string_view action, std::string_view name) {
  const std::string reason = std::strerror(errno);
  throw FileError("cannot " + std::string(action) + " " + std::string(name) + ": " + reason);
}

std::string escaped(unsigned char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  constexpr std::string_view kDigits = "0123456789abcdef";
  return {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
}

std::string quote(std::string_view bytes) {
  constexpr std::size_t kMostQuotedBytes = 40;
  std::string text = "'";
  for (const unsigned char byte : bytes.substr(0, kMostQuotedBytes)) {
    if (byte == '\\') text += '\\';
    text += byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte)) : escaped(byte);
  }
  return text + (bytes.size() > kMostQuotedBytes ? "'..." : "'");
}

}  // namespace samebits::cli
