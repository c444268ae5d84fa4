#include "operations/cases.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <stdexcept>

namespace samebits::operations {
namespace {

// One step of SplitMix64.
std::uint64_t mixed(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

std::uint32_t bits_for(Fill fill, std::uint64_t random) {
  constexpr std::uint32_t kTies[] = {0x00000000, 0x80000000, 0x3f800000, 0xbf800000, 0xff800000};
  constexpr std::uint32_t kSpecials[] = {0x7fc00000, 0xffc12345, 0x7f800001, 0x7f800000,
                                         0xff800000, 0x00000000, 0x80000000, 0x7f7fffff};
  const std::uint32_t sign_and_fraction = random & (fill == Fill::positive ? 0x007fffff : 0x807fffff);
  const std::uint32_t choice = random >> 32;
  if (fill == Fill::tiny) return sign_and_fraction | choice % 3 << 23;
  if (fill == Fill::modest) return sign_and_fraction | (120 + choice % 9) << 23;
  if (fill == Fill::any_size) return sign_and_fraction | choice % 255 << 23;
  if (fill == Fill::ties) return kTies[choice % std::size(kTies)];
  if (fill == Fill::special && choice % 1024 < std::size(kSpecials)) return kSpecials[choice % 1024];
  return sign_and_fraction | (120 + choice % 16) << 23;
}

template <class Info>
bool lists(const std::vector<const Info*>& list, const Info& info) {
  return std::find(list.begin(), list.end(), &info) != list.end();
}

// The same call on other floats: one fill for its first input, and one for the rest.
Case refilled(Case copy, Cases& cases, Fill first, Fill rest) {
  for (std::size_t index = 0; index < kMaxInputs; ++index) {
    AnyConstView& input = copy.call.inputs[index];
    if (input.get_if<float>() != nullptr)
      input = cases.input(static_cast<char>('0' + index), input.shape(), index == 0 ? first : rest);
  }
  return copy;
}

}  // namespace

Case& Case::with(const InputInfo& input, const AnyConstView& view) {
  if (lists(call.operation().inputs, input)) call.inputs[call.slot(input)] = view;
  return *this;
}

Case& Case::with_value(const AttributeInfo& attribute, const Value& value) {
  if (lists(call.operation().attributes, attribute)) call.attributes[call.slot(attribute)] = value;
  return *this;
}

Case& Case::with(const OutputInfo& output) {
  call.requested.set(call.slot(output));
  return *this;
}

Case& Case::in_form(std::string_view name, std::int64_t piece_size) {
  form = call.operation().form(name);
  if (form == nullptr) throw std::logic_error(std::string(call.operation().name) + " has no form " + std::string(name));
  piece = piece_size;
  return *this;
}

std::vector<AnyTensor> Case::run(Engine engine, const Options& options) const {
  Call whole = call;
  std::vector<AnyTensor> results = whole.allocate_outputs();
  run_into(whole, engine, options);
  if (as_recorded) as_recorded(results);
  return results;
}

void Case::run_into(const Call& whole, Engine engine, const Options& options) const {
  if (engine != Engine::fast || form == nullptr) return whole.run(engine, options);
  const Prepared prepared = form->prepare(whole, piece, options);
  prepared.run(options);
  prepared.finish();
}

Cases::Cases(const Operation& operation, const Suite& suite, CaseSet set) : operation_(&operation), set_(set) {
  suite.add(*this);
}

ConstView Cases::input(char role, const Shape& shape, Fill fill) {
  std::uint64_t seed = mixed(role);
  for (const std::int64_t extent : shape) seed = mixed(seed + extent);
  Tensor tensor = Tensor::uninitialized(shape);
  for (float& value : tensor.values()) value = std::bit_cast<float>(bits_for(fill, mixed(seed++)));
  return *keep(std::move(tensor)).get_if<float>();
}

AnyConstView Cases::mask(const Shape& shape) {
  MaskTensor tensor(shape);
  std::uint64_t seed = mixed(tensor.size());
  for (bool& truth : tensor.values()) truth = mixed(seed++) % 4 != 0;
  return keep(std::move(tensor));
}

AnyConstView Cases::indices(const Shape& shape, std::int64_t end) {
  IndexTensor tensor(shape);
  std::uint64_t seed = mixed(tensor.size());
  for (std::int64_t& index : tensor.values()) index = static_cast<std::int64_t>(mixed(seed++) % end);
  return keep(std::move(tensor));
}

std::vector<ConstView> Cases::matrices() {
  if (!fixed()) return {input('x', {256, 1000})};
  return {input('x', {37, 109}, Fill::special), input('x', {19, 10}), input('x', {3, 41}, Fill::tiny),
          input('x', {9, 5}, Fill::ties)};
}

void for_each_vector(const std::function<void(const Case&)>& visit) {
  constexpr int kRefilledCases = 2;
  std::map<const Operation*, int> seen;
  for (const Operation& operation : table()) {
    for (const Suite& suite : operation.cases) {
      Cases cases(operation, suite, CaseSet::fixed);
      for (const Case& each : cases.all()) {
        const Operation& row = each.call.operation();
        if (each.form != nullptr || find_operation(row.name) != &row) continue;
        visit(each);
        if (++seen[&row] > kRefilledCases || row.inputs.empty()) continue;
        visit(refilled(each, cases, Fill::ordinary, Fill::positive));
        visit(refilled(each, cases, Fill::positive, Fill::ordinary));
        visit(refilled(each, cases, Fill::tiny, Fill::positive));
        visit(refilled(each, cases, Fill::tiny, Fill::tiny));
      }
    }
  }
}

void each_matrix(Cases& cases) {
  for (const ConstView& x : cases.matrices()) cases.add().with(kInput, x);
}

}  // namespace samebits::operations
