find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

# The command carries the mirror's text and every marker comment, so that it needs no checkout. docs/audit.md says how.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB_RECURSE scanned CONFIGURE_DEPENDS ${root}/reference/spec/*.hpp ${root}/fast/*.cpp ${root}/fast/*.hpp
     ${root}/fast/*.inc ${root}/properties/*.cpp ${root}/properties/*.hpp)
file(CONFIGURE OUTPUT scanned_files.txt CONTENT "${scanned}" @ONLY)
add_custom_command(
  OUTPUT embedded_sources.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DFILE_LIST=scanned_files.txt -DOUTPUT=embedded_sources.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_sources.cmake
  DEPENDS embed_sources.cmake ${CMAKE_CURRENT_BINARY_DIR}/scanned_files.txt ${scanned}
  COMMENT "Collecting the audit's sources"
  VERBATIM)

add_library(samebits_audit STATIC audit.cpp bend_reader.cpp drift.cpp json_report.cpp map.cpp mirror_reader.cpp
            report.cpp tokens.cpp embedded_sources.cpp)
target_include_directories(samebits_audit PUBLIC ${root})
target_link_libraries(samebits_audit PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
# It reads a few pages of text once, so optimising it would only slow the build.
target_compile_options(samebits_audit PRIVATE -O0)

add_executable(audit_table EXCLUDE_FROM_ALL table_main.cpp)
target_link_libraries(audit_table PRIVATE samebits_audit)
