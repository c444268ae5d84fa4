find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(samebits_python NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(samebits_python PRIVATE samebits_graph ${CMAKE_DL_LIBS})
target_compile_options(samebits_python PRIVATE $<$<CONFIG:Release>:-O2>)
if(LINUX)
  # Another copy of the library in the process must not stand in for this one.
  target_link_options(samebits_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

# With links to the sources beside the extension, this build directory can go on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/samebits)
set_target_properties(samebits_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS samebits/*.py)
foreach(module IN LISTS modules ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/samebits/torch)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  include(Wheel.cmake)
endif()
