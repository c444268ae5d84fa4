// What an operation takes and gives: input tensors, attributes (its other arguments) and output tensors.
//
// Each is described by a constant, such as `kStride`. A row lists the constants that it has, and reads their values
// with `call[kStride]`. Rows share a constant wherever they share its meaning.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "operations/tensors.hpp"
#include "samebits/group.hpp"
#include "samebits/resize.hpp"
#include "samebits/window.hpp"

namespace samebits::operations {

struct InputInfo {
  std::string_view name;  // The Python argument's.
  std::string_view help;
  std::string_view symbol = {};  // Its name in a synopsis, such as X. By default, the name in capitals.
  bool optional = false;
  enum class Packable { no, as_it_is, transposed } packable = Packable::no;  // What PackedWeights is made from.
  bool takes_number = false;                // Whether a Python number may stand for a tensor of no axes.
  ElementType type = ElementType::float32;  // Set by Input.
};

template <class Element = float>
struct Input : InputInfo {
  constexpr Input(const InputInfo& info) : InputInfo(info) { type = kTypeOf<Element>; }
};

struct OutputInfo {
  std::string_view name;
  std::string_view help;
  bool optional = false;  // Computed only for a caller that asks.
  // The input that the operation updates in place, if any. The output exists when that input does. It must hold the
  // input's values when a run starts, and may be the same memory.
  const InputInfo* updates = nullptr;
  ElementType type = ElementType::float32;  // Set by Output.
};

template <class Element = float>
struct Output : OutputInfo {
  constexpr Output(const OutputInfo& info) : OutputInfo(info) { type = kTypeOf<Element>; }
};

// One of an attribute's `words`, by its position.
struct Word {
  std::size_t index;
};

struct Value
    : std::variant<Absent, bool, std::int64_t, std::uint64_t, float, Dims, Size2, Padding, ScaleFactors, Word> {
  using variant::variant;
  using variant::operator=;
  Value() noexcept {}  // With the variant's own, GCC would clear all of a call's 6 KiB of these.
};

// In the order of Value's alternatives.
enum class AttributeType { flag = 1, integer, seed, real, list, size, padding, factors, choice };

std::string_view name_of(AttributeType type);

struct AttributeInfo {
  std::string_view name;  // The Python argument's.
  std::string_view help;
  // The default: a bool for a flag, a float for a real, and otherwise an integer. A choice defaults to its first word.
  std::variant<std::monostate, bool, std::int64_t, float> fallback = {};
  // What it means to leave out an attribute that has no default, such as "all axes". With neither, it is required.
  std::string_view if_absent = {};
  // The words of a choice, in the order of its enum. Another type takes these words besides its own values.
  std::span<const std::string_view> words = {};
  std::int64_t least = INT64_MIN, most = INT64_MAX;  // Of an integer that is read from text.
  // The command's flag, where it was released under another name. Of a flag that defaults to true, it says false.
  std::string_view flag = {};
  AttributeType type = AttributeType::choice;  // Set by Attribute.

  constexpr bool required() const { return fallback.index() == 0 && if_absent.empty(); }
};

// `Type` is one of Value's alternatives, or the enum of a choice.
template <class Type>
struct Attribute : AttributeInfo {
  constexpr Attribute(const AttributeInfo& info) : AttributeInfo(info) {
    using enum AttributeType;
    type = std::is_same_v<Type, bool>            ? AttributeType::flag
           : std::is_same_v<Type, std::int64_t>  ? integer
           : std::is_same_v<Type, std::uint64_t> ? seed
           : std::is_same_v<Type, float>         ? real
           : std::is_same_v<Type, Dims>          ? list
           : std::is_same_v<Type, Size2>         ? size
           : std::is_same_v<Type, Padding>       ? padding
           : std::is_same_v<Type, ScaleFactors>  ? factors
                                                 : choice;
    if (type == choice) fallback = decltype(fallback)(std::int64_t{0});  // Clang 14 cannot assign an alternative here.
  }
};

// The parameters that many families have.
inline constexpr Input<> kInput{{"input", "A tensor of any shape", "X"}};
inline constexpr Output<> kOutput{{"output", "The result"}};
inline constexpr Attribute<std::int64_t> kGroup{
    {.name = "group",
     .help = "Add runs of N terms, then the runs in pairs; changes the bits",
     .fallback = kDefaultGroup,
     .least = 1,
     .most = kMaxGroup}};
inline constexpr Attribute<bool> kFused{{"fused", "Add each product with one rounding; changes the bits", false}};

}  // namespace samebits::operations
