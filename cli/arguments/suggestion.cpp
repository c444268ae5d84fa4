#include "cli/arguments/suggestion.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>

namespace samebits::cli {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr std::size_t kShortestPrefix = 3;

// Dashes, underscores and capitals are not counted as mistakes.
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name) {
    if (letter != '-' && letter != '_') letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

// The fewest letters to insert, delete, replace or swap with a neighbour.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string nearest_name(std::string_view typed, const std::vector<std::string>& known) {
  if (typed.size() > kLongestName) return "";
  const std::string letters = letters_of(typed);
  std::string nearest;
  std::size_t least = SIZE_MAX;
  for (const std::string& name : known) {
    const std::string candidate = letters_of(name);
    const std::size_t distance = edit_distance(letters, candidate);
    const bool begins_it = letters.size() >= kShortestPrefix && candidate.starts_with(letters);
    if (distance < least && (3 * distance <= letters.size() || begins_it)) {
      least = distance;
      nearest = name;
    }
  }
  return nearest;
}

}  // namespace samebits::cli
