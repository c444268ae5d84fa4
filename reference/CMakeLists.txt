file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(samebits_reference STATIC ${sources})
target_include_directories(samebits_reference PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(samebits_reference PUBLIC cxx_std_20)
