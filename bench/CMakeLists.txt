if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  message(FATAL_ERROR "The benchmarks build their peers for AVX2, so they need x86-64; this is ${CMAKE_SYSTEM_PROCESSOR}")
endif()

find_package(benchmark REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)
# oneDNN's own CMake package asks for OpenCL, which a CPU benchmark has no use for.
find_library(ONEDNN_LIBRARY dnnl REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp)
add_executable(samebits_bench ${sources})
target_include_directories(samebits_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(samebits_bench PRIVATE
  samebits samebits_reference benchmark::benchmark Eigen3::Eigen OpenMP::OpenMP_CXX ${ONEDNN_LIBRARY})
set_source_files_properties(harness/eigen.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-ffp-contract=fast")
set_source_files_properties(harness/limits.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
