find_package(Eigen3 REQUIRED NO_MODULE)
samebits_add_properties(pool OPERATIONS pool pool_grad LIBRARIES Eigen3::Eigen)
