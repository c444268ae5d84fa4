# Only the library and the reference may be needed here: this part is cross-compiled.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB rows CONFIGURE_DEPENDS rows/*.cpp)

# Each rows/FAMILY.cpp defines FAMILY_rows(). table.cpp calls them by name, so no linker can drop one.
list(TRANSFORM rows REPLACE ".*/(.+)\\.cpp$" "SAMEBITS_FAMILY(\\1)" OUTPUT_VARIABLE families)
list(JOIN families "\n" families)
file(CONFIGURE OUTPUT families.inc CONTENT "${families}\n")

add_library(samebits_operations STATIC ${sources} ${rows})
target_include_directories(samebits_operations PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(samebits_operations PUBLIC samebits::samebits samebits_reference)
set_target_properties(samebits_operations PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Rows only hand arguments on, so -O3 would slow the build and gain nothing.
target_compile_options(samebits_operations PRIVATE $<$<CONFIG:Release>:-O2>)
