find_package(Eigen3 REQUIRED NO_MODULE)
samebits_add_properties(permute LIBRARIES Eigen3::Eigen OPERATIONS permute)
