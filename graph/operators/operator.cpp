#include "graph/operators/operator.hpp"

#include <algorithm>

namespace samebits::graph {

AttributeRule AttributeRule::since(int opset) && {
  first_opset = opset;
  return std::move(*this);
}

AttributeRule AttributeRule::required() && {
  is_required = true;
  return std::move(*this);
}

Operator::Operator(std::string_view its_name, int since, Types its_types, std::string_view signature, Build its_build,
                   std::vector<AttributeRule> its_attributes, Objection its_objection)
    : name(its_name),
      first_opset(since),
      types(its_types),
      build(std::move(its_build)),
      attributes(std::move(its_attributes)),
      objection(its_objection) {
  for (std::vector<Parameter>* side = &inputs; !signature.empty();) {
    const std::string_view word = signature.substr(0, signature.find(' '));
    signature.remove_prefix(std::min(word.size() + 1, signature.size()));
    const auto has = [&](char mark) { return word.find(mark) != std::string_view::npos; };
    if (const std::size_t colon = word.find(':'); has(':')) {
      side->push_back({word.substr(0, colon), word[colon + 1], has('?'), has('*'), has('!'), has('~')});
    } else {
      side = &outputs;
    }
  }
}

const Parameter* Operator::at(const std::vector<Parameter>& parameters, std::size_t place) {
  if (place < parameters.size()) return &parameters[place];
  return !parameters.empty() && parameters.back().repeats ? &parameters.back() : nullptr;
}

std::span<const Operator> operators() {
  static const Operators rows = [] {
    Operators all;
    for (const auto family : {arithmetic_operators, shape_operators, indexing_operators, reduction_operators,
                              product_operators, pooling_operators, resize_operators, norm_operators}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    std::ranges::sort(all, {}, [](const Operator& row) { return std::pair(row.name, row.first_opset); });
    return all;
  }();
  return rows;
}

const Operator* find_operator(std::string_view name, std::int64_t opset) {
  const auto rows = operators();
  const Operator* found = nullptr;
  for (auto row = std::ranges::lower_bound(rows, name, {}, &Operator::name); row != rows.end(); ++row) {
    if (row->name != name || row->first_opset > opset) break;
    found = &*row;
  }
  return found;
}

void require_length(std::string_view name, std::size_t length, std::int64_t needed) {
  if (std::int64_t(length) == needed) return;
  refuse(ErrorCode::shape_mismatch, name, " has ", length, " numbers; it must have ", needed);
}

const Value& Site::operator[](std::size_t place) const {
  static const Value absent;
  return place < inputs.size() ? inputs[place] : absent;
}

void Site::refuse_shape(std::size_t place, const std::string& rule) const {
  refuse(ErrorCode::shape_mismatch, Operator::at(node.row->inputs, place)->name, " has shape ",
         Dims(inputs[place].shape), "; it must have ", rule);
}

const Value& Site::ranked(std::size_t place, std::int64_t least, std::int64_t most) const {
  const Value& input = inputs[place];
  if (input.rank() < least) refuse_shape(place, "at least " + std::to_string(least) + (least == 1 ? " axis" : " axes"));
  if (input.rank() > most) refuse_shape(place, "at most " + std::to_string(most) + (most == 1 ? " axis" : " axes"));
  return input;
}

const Value& Site::shaped(std::size_t place, const Integers& shape) const {
  const Value& input = (*this)[place];
  if (input && input.shape != shape) refuse_shape(place, "shape " + to_string(shape));
  return input;
}

Value Site::scalar(std::size_t place) const {
  if (inputs[place].size() != 1) refuse_shape(place, "one element");
  return *reshaped_view(inputs[place], {});
}

bool Site::wants(std::size_t output) const {
  return output < node.outputs.size() && node.outputs[output] != CheckedNode::kAbsent;
}

template <class Type>
const Type* Site::find(std::string_view name) const {
  for (const auto& [key, value] : node.attributes) {
    if (key == name) return std::get_if<Type>(&value);
  }
  return nullptr;
}

std::int64_t Site::integer(std::string_view name, std::int64_t fallback) const {
  const auto* const given = find<std::int64_t>(name);
  return given != nullptr ? *given : fallback;
}

float Site::real(std::string_view name, float fallback) const {
  const auto* const given = find<float>(name);
  return given != nullptr ? *given : fallback;
}

std::string_view Site::word(std::string_view name) const {
  if (const auto* const given = find<std::string>(name)) return *given;
  return std::ranges::find(node.row->attributes, name, &AttributeRule::name)->words.front();
}

std::optional<Integers> Site::list(std::string_view name) const {
  const auto* const given = find<Integers>(name);
  return given != nullptr ? std::optional(*given) : std::nullopt;
}

std::optional<Integers> Site::list(Builder& b, std::string_view name) const {
  const auto& parameters = node.row->inputs;
  const Value& input = (*this)[std::ranges::find(parameters, name, &Parameter::name) - parameters.begin()];
  if (!input) return list(name);
  return integers_of(b, input, std::max<std::int64_t>(2 * kMaxRank, std::ssize(node.outputs)));
}

Integers Site::per_axis(std::string_view name, std::int64_t count, std::int64_t least) const {
  Integers numbers = list(name).value_or(Integers());
  if (numbers.empty()) numbers.assign(count, least);
  require_length(name, numbers.size(), count);
  for (const std::int64_t number : numbers) fast::require_range(name, number, least, kMaxWindowValue);
  return numbers;
}

}  // namespace samebits::graph
