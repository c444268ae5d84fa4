#include "properties/support/property.hpp"

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <bit>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <sstream>

namespace samebits::properties {
namespace {

constexpr std::uint64_t kDefaultSeed = 1;

std::map<std::string, std::int64_t, std::less<>> kinds;
std::string notes;
bool inside_property = false;

std::uint64_t number_from_environment(const char* name, std::uint64_t fallback) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return fallback;
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), value);
  if (error != std::errc() || *end != '\0') {
    std::cerr << name << " is '" << text << "'; it must be a whole number\n";
    std::exit(2);
  }
  return value;
}

std::string float_text(float value) {
  std::ostringstream text;
  text.precision(9);
  text << value << " (0x" << std::hex << std::bit_cast<std::uint32_t>(value) << ")";
  return text.str();
}

void report_kinds(const char* name) {
  std::string counts;
  for (const auto& [kind, count] : kinds) {
    counts += (counts.empty() ? "" : ", ") + kind + ": " + std::to_string(count);
    if (count == 0) ADD_FAILURE() << name << " never generated a case of the kind '" << kind << "'";
  }
  if (!counts.empty()) std::cout << "  kinds: " << counts << '\n';
}

}  // namespace

std::uint64_t run_seed() {
  static const std::uint64_t seed = [] {
    const char* text = std::getenv("SAMEBITS_SEED");
    if (text != nullptr && std::string_view(text) == "random") return std::uint64_t{std::random_device()()};
    return number_from_environment("SAMEBITS_SEED", kDefaultSeed);
  }();
  return seed;
}

int soak_factor() {
  return static_cast<int>(std::clamp<std::uint64_t>(number_from_environment("SAMEBITS_SOAK", 1), 1, 100'000));
}

void check_property(const char* name, int cases, void (*body)()) {
  rc::detail::TestParams parameters;
  // Mixed with the name, so that a property replays alone as it ran among the others.
  parameters.seed = run_seed() ^ std::hash<std::string_view>()(name);
  parameters.maxSuccess = static_cast<int>(std::min<std::int64_t>(std::int64_t{cases} * soak_factor(), INT32_MAX));
  parameters.disableShrinking = number_from_environment("SAMEBITS_SHRINK", 1) == 0;
  kinds.clear();
  const auto one_case = [body] {
    notes.clear();
    try {
      body();
    } catch (const std::exception& error) {
      RC_FAIL(notes + error.what());
    }
  };
  // With a listener of our own RapidCheck does not load, and print, a second seed that nothing uses.
  rc::detail::TestListenerAdapter silent;
  inside_property = true;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(one_case, rc::detail::TestMetadata{name, name}, parameters, silent,
                                std::unordered_map<std::string, rc::detail::Reproduce>());
  inside_property = false;
  if (result.is<rc::detail::SuccessResult>()) return report_kinds(name);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ADD_FAILURE() << message.str() << "\nReplay with SAMEBITS_SEED=" << run_seed() << " SAMEBITS_SOAK=" << soak_factor()
                << " and --gtest_filter=" << name;
}

std::int64_t draw(std::int64_t lowest, std::int64_t highest) {
  if (highest < lowest) fail("draw(" + std::to_string(lowest) + ", " + std::to_string(highest) + ") has no value");
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(lowest, highest + 1));
}

std::uint64_t draw_seed() {
  if (!inside_property) return run_seed();
  return *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
}

std::vector<std::int64_t> draw_permutation(std::int64_t count) {
  std::vector<std::int64_t> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  for (std::int64_t place = 0; place + 1 < count; ++place) std::swap(order[place], order[draw(place, count - 1)]);
  return order;
}

void count_kind(std::string_view kind, bool occurred) { kinds[std::string(kind)] += occurred ? 1 : 0; }

void note(const std::string& text) { notes += text + '\n'; }

std::string list_text(std::span<const std::int64_t> values) {
  std::string text;
  for (const std::int64_t value : values) text += (text.empty() ? "" : ", ") + std::to_string(value);
  return "[" + text + "]";
}

void fail(const std::string& message) { throw std::runtime_error(message); }

void require_same_bits(std::span<const float> actual, std::span<const float> expected, std::string_view what) {
  if (actual.size() != expected.size()) {
    fail(std::string(what) + " has " + std::to_string(actual.size()) + " values, not " +
         std::to_string(expected.size()));
  }
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size_bytes()) == 0) return;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    if (std::bit_cast<std::uint32_t>(actual[index]) == std::bit_cast<std::uint32_t>(expected[index])) continue;
    fail(std::string(what) + " differs at " + std::to_string(index) + " of " + std::to_string(actual.size()) + ": " +
         float_text(actual[index]) + ", not " + float_text(expected[index]));
  }
}

void require_same_bits(float actual, float expected, std::string_view what) {
  require_same_bits({&actual, 1}, {&expected, 1}, what);
}

}  // namespace samebits::properties
