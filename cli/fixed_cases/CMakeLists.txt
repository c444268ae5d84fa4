# Only the library and the reference may be needed here: this part is cross-compiled.
file(GLOB engines CONFIGURE_DEPENDS ../engines/*.cpp)
add_library(samebits_cases STATIC cases.cpp inputs.cpp ${engines})
target_link_libraries(samebits_cases PUBLIC samebits::samebits samebits_reference)
# These only hand arguments on, so optimising them would only slow the build. Not so pooling.cpp: it instantiates the
# reference's templates, and the linker may pick its copies for the reference itself.
set_source_files_properties(cases.cpp ../engines/operations.cpp ../engines/training.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

add_executable(samebits_fixed_cases main.cpp)
target_link_libraries(samebits_fixed_cases PRIVATE samebits_cases)
