// One call of an operation. A caller fills in the inputs and attributes, gives each output memory of `output_shape`,
// and runs it on an engine. On the fast engine none of that allocates or compares a string.
#pragma once

#include <array>
#include <bitset>
#include <optional>

#include "operations/operation.hpp"
#include "samebits/fused.hpp"

namespace samebits::operations {

inline constexpr std::size_t kMaxInputs = 8;
inline constexpr std::size_t kMaxAttributes = 12;
inline constexpr std::size_t kMaxOutputs = 4;

enum class Engine {
  fast,       // The library.
  reference,  // The plain loops.
  spec,       // The mirror of the specification, for the documents' own operations.
};

inline constexpr std::string_view kEngineNames[] = {"fast", "reference", "spec"};
inline std::string_view name_of(Engine engine) { return kEngineNames[static_cast<int>(engine)]; }

struct Cost {
  std::int64_t steps;  // As in Operation.
  std::int64_t bytes;  // Of the inputs and the outputs.
};

class Call {
 public:
  explicit Call(const Operation& operation) noexcept : operation_(&operation) {}

  const Operation& operation() const { return *operation_; }

  // For callers. Each array is in the order of the operation's list, and its entries start absent.

  std::array<AnyConstView, kMaxInputs> inputs;
  std::array<Value, kMaxAttributes> attributes;  // An absent one has its default.
  std::array<AnyView, kMaxOutputs> outputs;
  std::bitset<kMaxOutputs> requested;  // The optional outputs that are wanted.
  // For the fast engine: the floats of the input that is `packable`, whose view then only gives its shape.
  const PackedWeights* packed = nullptr;

  // Whether this call has that output.
  bool produces(std::size_t output) const;
  Shape output_shape(std::size_t output) const { return operation_->outputs[output].shape(*this); }
  // Points each output that is produced at a new tensor, ready for a run, and returns those tensors.
  std::vector<AnyTensor> allocate_outputs();
  // Copies each input that is updated in place to its output, as a further run needs.
  void restore_updated() const;

  // Throws Error, or on the other engines reference::Rejected. Only the fast engine reads `options`.
  void run(Engine engine, const Options& options = {}) const {
    engine == Engine::fast ? operation_->fast(*this, options) : run_plain(engine);
  }
  // Whether the specification defines this operation with these arguments.
  bool spec_covers() const;
  // Roughly the memory that an engine needs besides the inputs and the outputs.
  std::int64_t working_bytes(Engine engine) const;

  Cost cost() const;
  std::string title() const;

  // For rows. Reading what is absent and has no default throws Error.

  template <class Element>
  const BasicView<const Element>& operator[](const Input<Element>& input) const {
    return present(inputs[slot(input)].template get_if<Element>(), input.name);
  }
  template <class Element>
  const BasicView<Element>& operator[](const Output<Element>& output) const {
    return present(outputs[slot(output)].template get_if<Element>(), output.name);
  }
  template <class Type>
  Type operator[](const Attribute<Type>& attribute) const {
    using Stored = std::conditional_t<std::is_enum_v<Type>, Word, Type>;
    if (const Stored* given = std::get_if<Stored>(&attributes[slot(attribute)])) {
      if constexpr (std::is_enum_v<Type>) {
        return static_cast<Type>(given->index);
      } else {
        return *given;
      }
    }
    if constexpr (std::is_same_v<Type, ScaleFactors>) {
      return {};
    } else if constexpr (std::is_same_v<Type, Dims>) {
      return {present(std::get_if<std::int64_t>(&attribute.fallback), attribute.name)};
    } else {
      using Number = std::conditional_t<std::is_same_v<Type, bool> || std::is_same_v<Type, float>, Type, std::int64_t>;
      return static_cast<Type>(present(std::get_if<Number>(&attribute.fallback), attribute.name));
    }
  }

  bool has(const InputInfo& input) const { return static_cast<bool>(inputs[slot(input)]); }
  bool has(const OutputInfo& output) const { return static_cast<bool>(outputs[slot(output)]); }
  bool has(const AttributeInfo& attribute) const { return attributes[slot(attribute)].index() != 0; }
  // The value of an optional parameter, if the call has it.
  template <class Parameter>
  auto find(const Parameter& parameter) const {
    using Found = std::optional<std::remove_cvref_t<decltype((*this)[parameter])>>;
    return has(parameter) ? Found((*this)[parameter]) : Found();
  }
  // The word that was given for an attribute, or else nothing.
  std::string_view word(const AttributeInfo& attribute) const {
    const Word* given = std::get_if<Word>(&attributes[slot(attribute)]);
    return given == nullptr ? std::string_view() : attribute.words[given->index];
  }

  // A parameter's position in the operation's list. Throws std::logic_error if it is not there.
  std::size_t slot(const InputInfo& input) const { return position(operation_->inputs, input); }
  std::size_t slot(const AttributeInfo& attribute) const { return position(operation_->attributes, attribute); }
  std::size_t slot(const OutputInfo& output) const {
    for (std::size_t index = 0; index < operation_->outputs.size(); ++index) {
      if (operation_->outputs[index].info == &output) return index;
    }
    refuse_unlisted(output.name);
  }

 private:
  template <class Info>
  std::size_t position(const std::vector<const Info*>& list, const Info& info) const {
    for (std::size_t index = 0; index < list.size(); ++index) {
      if (list[index] == &info) return index;
    }
    refuse_unlisted(info.name);
  }
  template <class Type>
  const Type& present(const Type* value, std::string_view name) const {
    if (value == nullptr) refuse_missing(name);
    return *value;
  }
  [[noreturn]] void refuse_missing(std::string_view name) const;
  [[noreturn]] void refuse_unlisted(std::string_view name) const;
  void run_plain(Engine engine) const;

  const Operation* operation_;
};

inline Fused fused_of(const Call& call) { return call[kFused] ? Fused::yes : Fused::no; }

// A shape rule: that of an input.
template <const auto& kParameter>
Shape shape_of(const Call& call) {
  return call[kParameter].shape();
}

// A shape rule: the value of an attribute.
template <const Attribute<Dims>& kAttribute>
Shape value_of(const Call& call) {
  return call[kAttribute];
}

// For `steps`: a product that stops at the largest integer, since each factor alone may reach 2^40 or more.
inline std::int64_t capped_product(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? INT64_MAX : product;
}

}  // namespace samebits::operations
