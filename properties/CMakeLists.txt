find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(${PROJECT_SOURCE_DIR}/tools/cmake/Peers.cmake)

add_library(samebits_properties STATIC support/main.cpp support/property.cpp support/values.cpp)
target_include_directories(samebits_properties PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(samebits_properties PUBLIC GTest::gtest PRIVATE rapidcheck)

add_library(samebits_equivalence STATIC support/equivalence.cpp support/guarded_buffer.cpp support/variants.cpp)
target_link_libraries(samebits_equivalence PUBLIC samebits_properties samebits::samebits samebits_reference)

add_library(samebits_drawn_calls STATIC support/drawn_call.cpp support/drawn_chain.cpp support/drawn_lines.cpp)
target_link_libraries(samebits_drawn_calls PUBLIC samebits_equivalence samebits_operations)
target_compile_options(samebits_drawn_calls PRIVATE -O0)

add_custom_target(equivalence_tests)

if(SAMEBITS_KERNEL_COVERAGE)
  target_compile_options(samebits PRIVATE --coverage -fprofile-update=atomic -Og)
  target_compile_definitions(samebits PRIVATE SAMEBITS_INLINE=inline SAMEBITS_UNROLL=)
  target_link_options(samebits INTERFACE --coverage)
endif()

# samebits_add_properties(NAME [LIBRARIES target...])
#
# Makes the C++ files of the calling directory into the test program `NAME_test`. In equivalence/NAME it is the suite of
# the family fast/NAME: a whole run fails unless it reached every row of that family's kernels.inc. A file named after
# a peer (tools/cmake/Peers.cmake) is linked with it, or else shows as a skipped test.
function(samebits_add_properties name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  # The time goes into the libraries under test, so optimising the tests would only slow the build.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE samebits_properties ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_test)
  # On cases this small oneDNN's threads would only spin.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION OMP_NUM_THREADS=set:1)
  samebits_link_peers(${name}_test missing_peers)
  foreach(peer IN LISTS missing_peers)
    add_test(NAME ${name}_beside_${peer} COMMAND ${CMAKE_COMMAND} -E echo "${peer} is not installed")
    set_tests_properties(${name}_beside_${peer} PROPERTIES SKIP_REGULAR_EXPRESSION "is not installed")
  endforeach()
  if(CMAKE_CURRENT_SOURCE_DIR MATCHES "/properties/equivalence/${name}$")
    set(rows ${PROJECT_SOURCE_DIR}/fast/${name}/kernels.inc)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rows})
    file(STRINGS ${rows} operations REGEX "^SAMEBITS_KERNEL")
    list(TRANSFORM operations REPLACE "^SAMEBITS_KERNEL\\(([a-z0-9_]+),.*" "\\1")
    list(REMOVE_DUPLICATES operations)
    set_property(GLOBAL APPEND PROPERTY samebits_checked_operations ${operations})
    target_link_libraries(${name}_test PRIVATE samebits_equivalence)
    add_dependencies(equivalence_tests ${name}_test)
    list(JOIN operations "," operations)
    set_tests_properties(${name} PROPERTIES LABELS equivalence ENVIRONMENT "SAMEBITS_MUST_REACH=${operations}")
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt equivalence/*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(directory ${suite} DIRECTORY)
  add_subdirectory(${directory})
endforeach()

get_property(checked GLOBAL PROPERTY samebits_checked_operations)
list(JOIN checked "," checked)
add_executable(kernel_table_test support/kernel_table_test.cpp)
target_link_libraries(kernel_table_test PRIVATE samebits_equivalence)
target_compile_options(kernel_table_test PRIVATE -O0)
target_compile_definitions(kernel_table_test PRIVATE SAMEBITS_CHECKED_OPERATIONS="${checked}")
add_test(NAME kernel_table COMMAND kernel_table_test)
