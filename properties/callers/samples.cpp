#include "properties/callers/samples.hpp"

#include <bit>
#include <limits>
#include <set>
#include <tuple>

namespace samebits::properties {
namespace {

using namespace operations;

// The first quarter becomes subnormal. Signs stay, so a variance is still one.
void make_sensitive(std::span<float> values, bool with_infinities) {
  for (float& value : values.first(values.size() / 4)) {
    value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & 0x807fffff);
  }
  if (!with_infinities) return;
  values.end()[-2] = std::numeric_limits<float>::infinity();
  values.end()[-1] = -std::numeric_limits<float>::infinity();
}

std::vector<Sample> make_samples() {
  std::vector<Sample> all;
  for (const Operation& row : table()) {
    for (const Suite& suite : row.cases) {
      std::set<std::tuple<const Operation*, const Form*, std::size_t>> kinds;
      Cases cases(row, suite, CaseSet::layers);
      for (const Case& each : cases.all()) {
        if (!kinds.emplace(&each.call.operation(), each.form, each.call.output_shape(0).size()).second) continue;
        all.emplace_back(std::string(suite.name) + " (" + each.call.title() + ")", each);
      }
    }
  }
  return all;
}

}  // namespace

Sample::Sample(std::string sample_name, const Case& from) : name(std::move(sample_name)), source(from) {
  source.as_recorded = nullptr;
  for (AnyConstView& input : source.call.inputs) {
    if (!input) continue;
    const AnyView copy = inputs.emplace_back(input).writable();
    // A single result would be NaN in every mode.
    const bool with_infinities = inputs.size() == 1 && element_count(from.call.output_shape(0)) > 1;
    if (const View* floats = copy.get_if<float>()) make_sensitive(floats->values(), with_infinities);
    input = inputs.back().view();
  }
  expected = source.run(Engine::fast, {.threads = 1});
  Trace trace;
  require_usual_bits({.threads = 2, .trace = &trace});
  spreads_out = trace.threads > 1;
}

void Sample::require_expected(const Call& call) const { require_outputs(call, expected, name); }

void Sample::require_usual_bits(const Options& options) const {
  Call call = source.call;
  const std::vector<AnyTensor> outputs = call.allocate_outputs();
  run(call, options);
  require_expected(call);
}

const std::vector<Sample>& samples() {
  static const std::vector<Sample> all = make_samples();
  return all;
}

const Sample& spread_out_sample() {
  const auto found = std::ranges::find_if(samples(), &Sample::spreads_out);
  REQUIRE(found != samples().end());
  return *found;
}

void require_outputs(const Call& call, const std::vector<AnyTensor>& expected, const std::string& name) {
  auto next = expected.begin();
  for (const AnyView& output : call.outputs) {
    if (!output) continue;
    const AnyConstView wanted = (next++)->view();
    if (output.bytes() == wanted.bytes()) continue;
    if (const View* floats = output.get_if<float>()) {
      require_same_bits(floats->values(), wanted.get_if<float>()->values(), name);
    }
    throw std::runtime_error(name + " gives other integers");
  }
  REQUIRE(next == expected.end());
}

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas{Isa::portable, Isa::avx2, Isa::avx512};
  std::erase_if(isas, [](Isa isa) { return !is_supported(isa); });
  return isas;
}

void require_usual_bits_everywhere(Options options) {
  for (const Isa isa : supported_isas()) {
    options.isa = isa;
    for (const Sample& sample : samples()) sample.require_usual_bits(options);
  }
}

}  // namespace samebits::properties
