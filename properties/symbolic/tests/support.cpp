#include "properties/symbolic/tests/support.hpp"

#include "properties/support/variants.hpp"
#include "properties/symbolic/prove/excuses.hpp"
#include "properties/symbolic/prove/line.hpp"

namespace samebits::symbolic {

Proved require_proved(const operations::Case& subject, operations::Engine standard) {
  Claim claim(subject, standard);
  Proved proved;
  proved.trace = properties::for_every_variant([&](const Options& options) {
    try {
      proved.findings += claim.prove(operations::Engine::fast, options, options.threads == 7 ? 2 : 0);
    } catch (const Unprovable&) {
      if (excuse_for(subject.call, *options.trace).empty()) throw;
      ++proved.excused_variants;
    }
  });
  return proved;
}

Proved require_proved(const std::string& line, operations::Engine standard) {
  try {
    return require_proved(NamedCase(line).subject, standard);
  } catch (const std::exception& error) {
    properties::fail(line + ": " + error.what());
  }
}

std::string commas(std::span<const std::int64_t> numbers) {
  std::string text;
  for (const std::int64_t number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return text;
}

}  // namespace samebits::symbolic
