// What every row of the table of operations must have.
#include <gtest/gtest.h>

#include <set>

#include "cli/arguments/grammar.hpp"
#include "cli/fixed_cases/suites.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

TEST(Table, EveryRowHasCasesOfBothSetsUnderAPinnedDigest) {
  for (const CaseSet set : {CaseSet::fixed, CaseSet::layers}) {
    std::set<std::string> covered;
    for (const PinnedSuite& pinned : pinned_suites()) {
      EXPECT_FALSE(pinned.sha256.empty()) << "digests.txt has no line for " << pinned.suite.name;
      if (pinned.model != nullptr) continue;
      Cases cases(*pinned.operation, pinned.suite, set);
      EXPECT_FALSE(cases.all().empty()) << pinned.suite.name;
      for (const Case& each : cases.all()) {
        const std::string name(each.call.operation().name);
        covered.insert(each.form == nullptr ? name : name + ' ' + std::string(each.form->name));
      }
    }
    for (const Operation& row : table()) {
      EXPECT_TRUE(covered.contains(std::string(row.name))) << row.name << " has no case";
      if (set == CaseSet::fixed) continue;
      for (const Form& form : row.forms) {
        EXPECT_TRUE(covered.contains(std::string(row.name) + ' ' + std::string(form.name))) << row.name << form.name;
      }
    }
  }
}

TEST(Table, EveryRowIsComplete) {
  for (const Operation& row : table()) {
    SCOPED_TRACE(row.name);
    EXPECT_EQ(find_operation(row.name), &row);
    EXPECT_TRUE(!row.summary.empty() && row.fast != nullptr && row.reference != nullptr);
    ASSERT_FALSE(row.outputs.empty());
    EXPECT_FALSE(row.outputs.front().info->optional);
    for (const Idle& idle : row.idle) EXPECT_EQ(std::ranges::count(row.attributes, idle.attribute), 1);
  }
}

TEST(Table, NoSubcommandOrFlagHasTwoMeanings) {
  std::set<std::string> names{"help"};
  for (const Subcommand& subcommand : subcommands()) {
    for (const std::string& name : subcommand.names) EXPECT_TRUE(names.insert(name).second) << name;
    std::set<std::string> flags{"-h", "--help"};
    for (const Argument& argument : subcommand.arguments()) {
      EXPECT_FALSE(argument.help.empty());
      for (const std::string& name : argument.names) {
        EXPECT_TRUE(flags.insert(name).second) << subcommand.names.front() << ' ' << name;
      }
    }
  }
}

TEST(Table, ACostCountsStepsAndBytes) {
  const Tensor x({2, 4, 5, 5}), weight({6, 2, 3, 3});
  Call conv(*find_operation("conv"));
  conv.inputs = {x.view(), weight.view()};
  conv.attributes[3] = std::int64_t{2};  // groups
  EXPECT_EQ(conv.cost().steps, (2 * 6 * 3 * 3) * (2 * 3 * 3));
  EXPECT_EQ(conv.cost().bytes, 4 * (200 + 108 + 108));

  Call pool(*find_operation("max-pool2d"));
  pool.inputs = {x.view()};
  pool.attributes = {Size2(2)};
  pool.requested.set(1);
  EXPECT_EQ(pool.cost().steps, 32 * 4);
  EXPECT_EQ(pool.cost().bytes, 4 * 200 + (4 + 8) * 32);
}

}  // namespace
}  // namespace samebits::cli
