# A second build of the library, the reference and the table, from the same sources. Only the files of overlay/ differ.
# They come first on the include path, under the names of those that they replace.

set(overlay ${CMAKE_CURRENT_SOURCE_DIR}/overlay)

function(samebits_add_symbolic_copy original)
  get_target_property(directory ${original} SOURCE_DIR)
  get_target_property(listed ${original} SOURCES)
  list(FILTER listed INCLUDE REGEX "\\.cpp$")
  set(sources "")
  foreach(source IN LISTS listed)
    get_filename_component(source ${source} ABSOLUTE BASE_DIR ${directory})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    if(EXISTS ${overlay}/${name})
      set(source ${overlay}/${name})
    endif()
    list(APPEND sources ${source})
  endforeach()
  set(copy symbolic_${original})
  add_library(${copy} OBJECT ${sources})
  set_target_properties(${copy} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${copy} PRIVATE ${overlay} $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
  target_compile_options(${copy} PRIVATE $<TARGET_PROPERTY:${original},COMPILE_OPTIONS> ${ARGN})
  # Unrolled kernels would take minutes to compile, and their time goes into the tape anyway.
  target_compile_definitions(${copy} PRIVATE $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS>
                             SAMEBITS_INLINE=inline SAMEBITS_UNROLL=)
  target_sources(samebits_symbolic PRIVATE $<TARGET_OBJECTS:${copy}>)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS engine/*.cpp prove/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(samebits_symbolic STATIC ${sources})
target_include_directories(samebits_symbolic PUBLIC ${overlay} ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/fast/include)
target_compile_options(samebits_symbolic PRIVATE -O2)
find_package(Threads REQUIRED)
if(SAMEBITS_USE_TBB)
  find_package(TBB REQUIRED)
endif()
target_link_libraries(samebits_symbolic PRIVATE $<TARGET_PROPERTY:samebits,LINK_LIBRARIES>)
target_link_options(samebits_symbolic INTERFACE $<TARGET_PROPERTY:samebits,INTERFACE_LINK_OPTIONS>)

foreach(original IN ITEMS samebits samebits_portable samebits_avx2 samebits_avx512)
  if(TARGET ${original})
    samebits_add_symbolic_copy(${original} -Og)
  endif()
endforeach()
samebits_add_symbolic_copy(samebits_reference -O1)
samebits_add_symbolic_copy(samebits_operations -Og)

add_executable(samebits_prove prove/main.cpp)
target_link_libraries(samebits_prove PRIVATE samebits_symbolic)

add_subdirectory(tests)
