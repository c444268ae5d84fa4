#pragma once

#include <string>
#include <vector>

#include "operations/cases.hpp"
#include "properties/support/equivalence.hpp"

namespace samebits::properties {

using operations::AnyConstView;
using operations::AnyTensor;
using operations::AnyView;
using operations::Call;

// A case from the table of operations, most often large enough for several workers. Its inputs mix values that round,
// subnormals and infinities of both signs, so that a wrong floating-point mode changes the result or traps.
struct Sample {
  Sample(std::string sample_name, const operations::Case& from);

  // Runs `call`, which is the case's with outputs and perhaps with other inputs.
  void run(const Call& call, const Options& options) const { source.run_into(call, operations::Engine::fast, options); }
  // Fails unless the outputs of `call` hold `expected`.
  void require_expected(const Call& call) const;
  void require_usual_bits(const Options& options) const;

  std::string name;
  operations::Case source;
  std::vector<AnyTensor> inputs;
  std::vector<AnyTensor> expected;  // From an ordinary caller on one thread, which `verify` holds to the reference.
  bool spreads_out = false;         // Whether it is split among workers when it may have two.
};

// Of each suite in the table, the first large case for each operation, form and rank of result.
const std::vector<Sample>& samples();
const Sample& spread_out_sample();

// Fails unless the outputs that `call` produces hold these tensors' bytes.
void require_outputs(const Call& call, const std::vector<AnyTensor>& expected, const std::string& name);

std::vector<Isa> supported_isas();

// Every sample on every instruction set, with these options otherwise.
void require_usual_bits_everywhere(Options options);

}  // namespace samebits::properties
