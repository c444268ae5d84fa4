// Every row of the table of operations, on its own fixed cases. A new row is proved here without a line being added.

#include "properties/symbolic/prove/excuses.hpp"
#include "properties/symbolic/tests/support.hpp"

namespace samebits::symbolic {
namespace {

using namespace operations;

std::vector<std::string> row_names() {
  std::vector<std::string> names;
  for (const Operation& row : table()) names.emplace_back(row.name);
  return names;
}

class EveryRow : public testing::TestWithParam<std::string> {};

// A row's cases may lie in the suite of another, as those of a loss's mean do.
TEST_P(EveryRow, IsProvedOrExcused) {
  const Operation& row = *find_operation(GetParam());
  int proved = 0, excused = 0;
  for (const Operation& owner : table()) {
    for (const Suite& suite : owner.cases) {
      if (&owner != &row && !row.cases.empty()) continue;
      Cases cases(owner, suite, CaseSet::fixed);
      int number = 0;
      for (const Case& each : cases.all()) {
        ++number;
        if (&owner != &row && &each.call.operation() != &row) continue;
        SCOPED_TRACE(std::string(suite.name) + ", case " + std::to_string(number));
        const bool is_excused = !excuse_for(each.call).empty() || require_proved(each).excused_variants > 0;
        ++(is_excused ? excused : proved);
      }
    }
  }
  EXPECT_GT(proved + excused, 0) << "the row has no fixed case";
  RecordProperty("proved", proved);
  RecordProperty("excused", excused);
}

INSTANTIATE_TEST_SUITE_P(Table, EveryRow, testing::ValuesIn(row_names()), [](const auto& row) { return row.param; });

}  // namespace
}  // namespace samebits::symbolic
