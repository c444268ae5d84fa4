# samebits_fixed_cases is cross-compiled, so it may need nothing from outside the project.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS digests.txt)
file(READ digests.txt digests)
file(CONFIGURE OUTPUT recorded_digests.inc CONTENT "R\"(${digests})\"\n")

add_library(samebits_cases STATIC suites.cpp)
target_include_directories(samebits_cases PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(samebits_cases PUBLIC samebits_graph)

add_executable(samebits_fixed_cases main.cpp)
target_link_libraries(samebits_fixed_cases PRIVATE samebits_cases)

if(TARGET samebits_model)
  add_executable(samebits_samples write_samples.cpp)
  target_link_libraries(samebits_samples PRIVATE samebits_model samebits_graph)
endif()
