# The runner needs nothing from outside the project, so that it can be cross-compiled and put in the Python extension.
file(GLOB sources CONFIGURE_DEPENDS *.cpp load/*.cpp operators/*.cpp plan/*.cpp samples/*.cpp steps/*.cpp support/*.cpp)
add_library(samebits_graph STATIC ${sources})
target_include_directories(samebits_graph PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(samebits_graph PUBLIC samebits_operations)
set_target_properties(samebits_graph PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Only steps/ loops over elements. The rest runs once for each node, and optimising it further would only slow the build.
target_compile_options(samebits_graph PRIVATE $<$<CONFIG:Release>:-O1>)

if(NOT SAMEBITS_BUILD_MODEL)
  return()
endif()
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Protobuf REQUIRED)
# Debian's CMake package for ONNX names files that it does not install.
find_path(ONNX_INCLUDE_DIR onnx/onnx_pb.h REQUIRED)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS files/*.cpp npy/*.cpp)
file(GLOB headers CONFIGURE_DEPENDS include/samebits/*.hpp)
add_library(samebits_model STATIC ${sources})
add_library(samebits::model ALIAS samebits_model)
set_target_properties(samebits_model PROPERTIES EXPORT_NAME model)
target_sources(samebits_model PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
target_include_directories(samebits_model SYSTEM PRIVATE ${ONNX_INCLUDE_DIR})
target_compile_definitions(samebits_model PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_compile_options(samebits_model PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(samebits_model PUBLIC samebits::samebits
                      PRIVATE samebits_graph ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf OpenSSL::Crypto)
