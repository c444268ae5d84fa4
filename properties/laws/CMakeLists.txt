samebits_add_properties(laws LIBRARIES samebits_reference)

if(CMAKE_BUILD_TYPE STREQUAL "Coverage")
  target_compile_options(samebits_reference PRIVATE --coverage)
  target_compile_options(laws_test PRIVATE --coverage)
  target_link_options(laws_test PRIVATE --coverage)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  # The mirror is all headers, so here the code under test is compiled with the tests.
  target_compile_options(laws_test PRIVATE -Og)
endif()
