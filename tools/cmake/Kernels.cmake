# Compiles the sources of fast/blocks and of every fast/FAMILY/kernels once for each target, as the rows of the
# families' kernels.inc ask: a source is built up to the widest target of the kernels that it defines, and for every
# target if it defines none.

file(GLOB row_files CONFIGURE_DEPENDS */kernels.inc)
file(GLOB unbuilt_sources CONFIGURE_DEPENDS */kernels/*.cpp blocks/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${row_files})

list(TRANSFORM row_files REPLACE "^.*/([^/]+/kernels.inc)$" "#include \"fast/\\1\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT generated/kernel_rows.inc CONTENT "${includes}")
target_include_directories(samebits PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

foreach(file IN LISTS row_files)
  file(STRINGS ${file} rows REGEX "^SAMEBITS_KERNEL")
  foreach(row IN LISTS rows)
    string(REGEX MATCH ", ([a-z0-9_]+), [A-Za-z0-9]+, ([a-z0-9]+)\\)" _ "${row}")
    set(widest_of_${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
  endforeach()
endforeach()

# samebits_add_target(NAME [FEATURES list] [HEADER name]), called from the narrowest target to the widest. The header
# in fast/simd has the target's name unless another is given.
function(samebits_add_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FEATURES;HEADER" "")
  if(NOT arg_HEADER)
    set(arg_HEADER ${target})
  endif()
  set(sources "")
  foreach(source IN LISTS unbuilt_sources)
    file(STRINGS ${source} definitions REGEX "^void [a-z0-9_]+\\(")
    set(widest "")
    foreach(definition IN LISTS definitions)
      if(definition MATCHES "^void ([a-z0-9_]+)")
        list(APPEND widest ${widest_of_${CMAKE_MATCH_1}})
      endif()
    endforeach()
    set(wider ${widest})
    list(REMOVE_ITEM wider ${built_targets} "")
    if(wider OR NOT widest)
      list(APPEND sources ${source})
    endif()
  endforeach()
  set(built_targets ${built_targets} ${target} PARENT_SCOPE)
  if(NOT sources)
    return()
  endif()

  # The objects take the library's own settings, including those that a test build adds later.
  set(objects samebits_${target})
  add_library(${objects} OBJECT ${sources})
  set_target_properties(${objects} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR} include)
  target_compile_options(${objects} PRIVATE $<TARGET_PROPERTY:samebits,COMPILE_OPTIONS>)
  target_compile_definitions(${objects} PRIVATE $<TARGET_PROPERTY:samebits,COMPILE_DEFINITIONS>
    SAMEBITS_TARGET=${target} SAMEBITS_TARGET_HEADER="fast/simd/${arg_HEADER}.hpp")
  # GCC interleaves independent chains of steps only when asked, and the micro-kernels are faster as they are written.
  set(interleaved ${sources})
  list(FILTER interleaved INCLUDE REGEX "/(unary|chain|row_norm|queries)\\.cpp$")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set_source_files_properties(${interleaved} PROPERTIES COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")
  endif()
  if(arg_FEATURES)
    target_compile_definitions(${objects} PRIVATE SAMEBITS_TARGET_FEATURES="${arg_FEATURES}")
  endif()
  target_sources(samebits PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()
