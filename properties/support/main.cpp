#include <iostream>

#include "properties/support/property.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  std::cout << "SAMEBITS_SEED=" << samebits::properties::run_seed()
            << " SAMEBITS_SOAK=" << samebits::properties::soak_factor() << std::endl;
  return RUN_ALL_TESTS();
}
