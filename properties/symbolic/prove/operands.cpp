#include "properties/symbolic/prove/operands.hpp"

#include <algorithm>
#include <cctype>

#include "properties/symbolic/prove/excuses.hpp"

namespace samebits::symbolic {
namespace {

std::string subscripted(std::string name, const Shape& shape, std::int64_t cell) {
  std::string places;
  for (std::size_t axis = shape.size(); axis-- > 0; cell /= shape[axis]) {
    places.insert(0, (axis > 0 ? "," : "") + std::to_string(cell % shape[axis]));
  }
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name + "[" + places + "]";
}

}  // namespace

Operands::Operands(const operations::Call& pattern) : call_(pattern), inputs_(operations::kMaxInputs) {
  for (std::size_t input = 0; input < operations::kMaxInputs; ++input) {
    const ConstView* view = pattern.inputs[input].get_if<float>();
    if (view == nullptr || !holds_symbols(*call_.operation().inputs[input])) continue;
    const Strides strides = view->strides();
    std::int64_t lowest = 0, highest = 0;
    for (std::size_t axis = 0; axis < strides.size() && view->size() > 0; ++axis) {
      (strides[axis] < 0 ? lowest : highest) += (view->shape()[axis] - 1) * strides[axis];
    }
    inputs_[input].assign(highest - lowest + 1, unknown());
    call_.inputs[input] = ConstView(inputs_[input].data() - lowest, view->shape(), strides);
  }
  outputs_ = call_.allocate_outputs();
  if (std::ranges::any_of(outputs_, [](const auto& output) { return !output.view().template get_if<float>(); })) {
    throw Unprovable("an output is not of floats");
  }
}

template <class Value>
void Operands::fill(const Slice& slice, const Value& value_of) {
  for (std::size_t input = 0; input < operations::kMaxInputs; ++input) {
    const ConstView* view = call_.inputs[input].get_if<float>();
    if (view == nullptr || !holds_symbols(*call_.operation().inputs[input])) continue;
    std::ranges::fill(inputs_[input], unknown());
    float* const origin = inputs_[input].data() + (view->data() - inputs_[input].data());
    const Shape& shape = view->shape();
    const Strides strides = view->strides();
    const auto fill_from = [&](const auto& self, std::size_t axis, std::int64_t cell, std::int64_t offset) -> void {
      if (axis == shape.size()) {
        origin[offset] = value_of(input, cell);
        return;
      }
      const auto bound =
          std::ranges::find_if(slice, [&](const Bound& b) { return b.input == input && b.axis == axis; });
      const std::int64_t end = bound == slice.end() ? shape[axis] : bound->end;
      for (std::int64_t at = bound == slice.end() ? 0 : bound->begin; at < end; ++at) {
        self(self, axis + 1, cell * shape[axis] + at, offset + at * strides[axis]);
      }
    };
    if (view->size() > 0) fill_from(fill_from, 0, 0, 0);
  }
}

Id Operands::fill_with_symbols(const Slice& slice) {
  origins_.clear();
  fill(slice, [this](std::size_t input, std::int64_t cell) {
    if (origins_.size() == kMostInputs) throw TapeFull();
    origins_.push_back({static_cast<std::uint32_t>(input), static_cast<std::uint32_t>(cell)});
    return std::bit_cast<float>(word_of(kFirstInputId + origins_.size() - 1));
  });
  return origins_.size();
}

void Operands::fill_with_ones(const Slice& slice) {
  fill(slice, [](std::size_t /*input*/, std::int64_t /*cell*/) { return 1.0F; });
}

void Operands::clear_outputs() {
  for (operations::AnyTensor& output : outputs_)
    std::ranges::fill(output.writable().get_if<float>()->values(), unknown());
  call_.restore_updated();
}

std::vector<Word> Operands::output_words() const {
  std::vector<Word> words;
  for (const operations::AnyTensor& output : outputs_) {
    const ConstView view = *output.view().get_if<float>();
    for (const float value : view.values()) words.push_back(std::bit_cast<Word>(value));
  }
  return words;
}

std::string Operands::name_of_input(Id id) const {
  const auto [input, cell] = origins_[id - kFirstInputId];
  const operations::InputInfo& info = *call_.operation().inputs[input];
  return subscripted(std::string(info.symbol.empty() ? info.name : info.symbol), call_.inputs[input].shape(), cell);
}

std::string Operands::name_of_output(std::int64_t cell) const {
  for (std::size_t output = 0;; ++output) {
    if (!call_.produces(output)) continue;
    const Shape& shape = call_.outputs[output].shape();
    if (cell < element_count(shape))
      return subscripted(std::string(call_.operation().outputs[output].info->name), shape, cell);
    cell -= element_count(shape);
  }
}

}  // namespace samebits::symbolic
