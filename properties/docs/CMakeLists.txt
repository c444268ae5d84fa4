if(NOT TARGET samebits_command)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/tools/cmake/PythonTests.cmake)

find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Protobuf REQUIRED)
set(libraries "'-Wl,-rpath,$<TARGET_FILE_DIR:samebits>' -pthread")
foreach(library IN ITEMS samebits_model samebits_graph samebits_operations samebits_reference samebits
                         protobuf::libprotobuf OpenSSL::Crypto)
  string(APPEND libraries " '$<TARGET_FILE:${library}>'")
endforeach()
string(APPEND libraries " '${ONNX_PROTO_LIBRARY}'")
if(SAMEBITS_USE_TBB)
  find_package(TBB REQUIRED)
  string(APPEND libraries " '$<TARGET_FILE:TBB::tbb>'")
endif()
samebits_add_python_tests(docs "SAMEBITS_COMPILER='${CMAKE_CXX_COMPILER}' ${CMAKE_CXX_FLAGS}"
                          "SAMEBITS_LIBRARIES=${libraries} ${CMAKE_EXE_LINKER_FLAGS}")
