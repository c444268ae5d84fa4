if(NOT TARGET samebits_command)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/tools/cmake/PythonTests.cmake)

set(libraries "'$<TARGET_FILE:samebits>' '-Wl,-rpath,$<TARGET_FILE_DIR:samebits>' -pthread")
if(SAMEBITS_USE_TBB)
  find_package(TBB REQUIRED)
  string(APPEND libraries " '$<TARGET_FILE:TBB::tbb>'")
endif()
samebits_add_python_tests(docs "SAMEBITS_COMPILER='${CMAKE_CXX_COMPILER}' ${CMAKE_CXX_FLAGS}"
                          "SAMEBITS_LIBRARIES=${libraries} ${CMAKE_EXE_LINKER_FLAGS}")
