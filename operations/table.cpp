#include <algorithm>
#include <stdexcept>

#include "operations/call.hpp"

namespace samebits::operations {

#define SAMEBITS_FAMILY(family) std::vector<Operation> family##_rows();
#include "families.inc"
#undef SAMEBITS_FAMILY

namespace {

Operation completed(Operation row) {
  if (row.inputs.size() > kMaxInputs || row.attributes.size() > kMaxAttributes || row.outputs.size() > kMaxOutputs) {
    throw std::logic_error(std::string(row.name) + " has more parameters than a Call can hold");
  }
  for (Suite& suite : row.cases) {
    if (suite.name.empty()) suite.name = row.name;
  }
  return row;
}

std::vector<Operation> all_rows() {
  std::vector<Operation> rows;
#define SAMEBITS_FAMILY(family) \
  for (Operation & row : family##_rows()) rows.push_back(completed(std::move(row)));
#include "families.inc"
#undef SAMEBITS_FAMILY
  std::sort(rows.begin(), rows.end(), [](const Operation& a, const Operation& b) { return a.name < b.name; });
  return rows;
}

}  // namespace

const Form* Operation::form(std::string_view form_name) const {
  const auto found = std::find_if(forms.begin(), forms.end(), [&](const Form& each) { return each.name == form_name; });
  return found == forms.end() ? nullptr : &*found;
}

std::span<const Operation> table() {
  static const std::vector<Operation> rows = all_rows();
  return rows;
}

const Operation* find_operation(std::string_view name) {
  std::string wanted(name);
  std::replace(wanted.begin(), wanted.end(), '-', '_');
  for (const Operation& row : table()) {
    if (row.name == wanted || (!row.alias.empty() && row.alias == wanted)) return &row;
  }
  return nullptr;
}

}  // namespace samebits::operations
