// A call's tensors for a symbolic run: the same shapes and strides, in memory of their own.
#pragma once

#include <string>
#include <vector>

#include "operations/call.hpp"
#include "properties/symbolic/engine/tape.hpp"

namespace samebits::symbolic {

// Keeps `begin` to `end - 1` along one axis of one input.
struct Bound {
  std::size_t input;
  std::size_t axis;
  std::int64_t begin;
  std::int64_t end;
};

// The input cells that a run follows. The others are the unknown.
using Slice = std::vector<Bound>;

class Operands {
 public:
  // The float inputs of `pattern` need no data. Its other inputs are read where they are.
  explicit Operands(const operations::Call& pattern);

  const operations::Call& call() const { return call_; }

  // Gives each cell of the slice a symbol of its own, and returns how many that took.
  Id fill_with_symbols(const Slice& slice);
  // Gives each the constant 1, so that a run records nothing and still shows which outputs the slice settles.
  void fill_with_ones(const Slice& slice);

  // Makes the outputs ready for a run.
  void clear_outputs();
  // The cells of all outputs, one after another.
  std::vector<Word> output_words() const;

  // Such as x[0,2,1,1].
  std::string name_of_input(Id id) const;
  std::string name_of_output(std::int64_t cell) const;

 private:
  struct Origin {
    std::uint32_t input;
    std::uint32_t cell;
  };

  template <class Value>
  void fill(const Slice& slice, const Value& value_of);

  operations::Call call_;
  std::vector<std::vector<float>> inputs_;
  std::vector<operations::AnyTensor> outputs_;
  std::vector<Origin> origins_;  // Of each symbol.
};

}  // namespace samebits::symbolic
