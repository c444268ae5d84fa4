find_package(PkgConfig REQUIRED)
pkg_check_modules(z3 REQUIRED IMPORTED_TARGET z3)
samebits_add_properties(proofs LIBRARIES samebits_reference PkgConfig::z3)
target_include_directories(proofs_test PRIVATE ${PROJECT_SOURCE_DIR}/fast/include)
set_tests_properties(proofs PROPERTIES TIMEOUT 900 COST 60)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME proofs_reach COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_reach.py $<TARGET_FILE:proofs_test>)
