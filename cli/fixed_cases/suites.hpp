// The suites of cases that the table's rows bring, and the sample models, each with the digest that digests.txt pins
// for it.
#pragma once

#include <string_view>
#include <vector>

#include "graph/samples/samples.hpp"
#include "operations/cases.hpp"

namespace samebits::cli {

struct PinnedSuite {
  const operations::Operation* operation;  // Null for a model.
  operations::Suite suite;
  std::string_view sha256;  // Empty if digests.txt lacks it.
  const graph::Sample* model = nullptr;
};

// A model's outputs in the rounded order and then in the fused one: by a plan, or node by node on the reference.
std::string model_bytes(const graph::Sketch& model, operations::Engine engine, const Options& options = {});

// In the order of digests.txt, and then those that it lacks.
std::vector<PinnedSuite> pinned_suites();

// The engine that says what is right: the mirror where the documents define the call, and otherwise the plain loops.
inline operations::Engine authority_for(const operations::Call& call) {
  return call.spec_covers() ? operations::Engine::spec : operations::Engine::reference;
}

}  // namespace samebits::cli
