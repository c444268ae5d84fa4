find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(audit)

# What reads arguments and files, apart from the rest so that the fuzzers can link it alone.
file(GLOB parsers CONFIGURE_DEPENDS arguments/*.cpp files/*.cpp)
add_library(samebits_parsers STATIC ${parsers} support/machine.cpp)
target_include_directories(samebits_parsers PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(samebits_parsers PUBLIC samebits_model samebits_graph PRIVATE CLI11::CLI11)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp reports/*.cpp)
add_library(samebits_commands STATIC ${commands})
target_link_libraries(samebits_commands PUBLIC samebits_parsers samebits_cases
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

# These run once over a few words, so optimising them would only slow the build.
file(GLOB grammar CONFIGURE_DEPENDS arguments/*.cpp)
list(FILTER commands EXCLUDE REGEX "/difference\\.cpp$")
set_source_files_properties(${grammar} ${commands} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(samebits_command main.cpp)
set_target_properties(samebits_command PROPERTIES OUTPUT_NAME samebits)
target_link_libraries(samebits_command PRIVATE samebits_commands samebits_audit)

# The command prints its own manual page and completion scripts, so a cross build needs an emulator to make them.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Without CMAKE_CROSSCOMPILING_EMULATOR, no manual page or shell completion will be installed")
  return()
endif()
set(printed_by_command ${CMAKE_CURRENT_BINARY_DIR} PARENT_SCOPE)
add_custom_command(TARGET samebits_command POST_BUILD VERBATIM
                   COMMAND samebits_command manual > samebits.1
                   COMMAND samebits_command completion bash > samebits.bash
                   COMMAND samebits_command completion zsh > samebits.zsh
                   COMMAND samebits_command completion fish > samebits.fish
                   BYPRODUCTS samebits.1 samebits.bash samebits.zsh samebits.fish)
