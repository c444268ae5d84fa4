find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_subdirectory(audit)

# What reads arguments and files, apart from the rest so that the fuzzers can link it alone.
file(GLOB parsers CONFIGURE_DEPENDS arguments/*.cpp files/*.cpp npy/*.cpp)
add_library(samebits_parsers STATIC ${parsers} support/machine.cpp support/refusal.cpp)
target_include_directories(samebits_parsers PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(samebits_parsers PUBLIC samebits::samebits PRIVATE CLI11::CLI11)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp reports/*.cpp)
add_library(samebits_commands STATIC ${commands} support/sha256.cpp)
target_link_libraries(samebits_commands PUBLIC samebits_parsers samebits_cases
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto)

# These run once over a few words, so optimising them would only slow the build.
set_source_files_properties(arguments/arguments.cpp ${commands} PROPERTIES COMPILE_OPTIONS -O0)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fixed_cases/digests.txt)
file(READ fixed_cases/digests.txt digests)
file(CONFIGURE OUTPUT recorded_digests.inc CONTENT "R\"(${digests})\"\n")

add_executable(samebits_command main.cpp)
set_target_properties(samebits_command PROPERTIES OUTPUT_NAME samebits)
target_include_directories(samebits_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(samebits_command PRIVATE samebits_commands samebits_audit)
