// Each equivalence suite must reach the rows of its own operations. This closes the circle: no row is nobody's.

#include "properties/support/equivalence.hpp"

namespace samebits::properties {
namespace {

TEST(KernelTable, EveryRowBelongsToAnEquivalenceSuite) {
  const std::string checked = "," SAMEBITS_CHECKED_OPERATIONS ",";
  ASSERT_FALSE(kernel_table().empty());
  for (const KernelVariant& row : kernel_table()) {
    EXPECT_NE(checked.find("," + std::string(row.operation) + ","), std::string::npos) << row.name;
  }
}

}  // namespace
}  // namespace samebits::properties
