file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/blocks/[^/]+$")
file(GLOB headers CONFIGURE_DEPENDS include/samebits/*.hpp)

add_library(samebits ${sources})
add_library(samebits::samebits ALIAS samebits)
target_sources(samebits PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
target_include_directories(samebits PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_features(samebits PUBLIC cxx_std_20)
set_target_properties(samebits PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_options(samebits PRIVATE -fno-semantic-interposition)
target_compile_definitions(samebits PRIVATE
  SAMEBITS_VERSION="${PROJECT_VERSION}" SAMEBITS_USE_TBB=$<BOOL:${SAMEBITS_USE_TBB}>)

# The targets of runtime/targets.hpp, from narrowest to widest, with the instructions that each may use. No
# compiler fuses on its own here, so only the fused order needs FMA, and runtime/call.cpp checks for it.
include(${PROJECT_SOURCE_DIR}/tools/cmake/Kernels.cmake)
samebits_add_target(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  samebits_add_target(avx2 FEATURES avx2,fma)
  if(SAMEBITS_SIMULATE_AVX512)
    target_compile_definitions(samebits PRIVATE SAMEBITS_SIMULATE_AVX512)
    target_compile_options(samebits PRIVATE -Wno-psabi)
    samebits_add_target(avx512 HEADER simulated)
  else()
    samebits_add_target(avx512 FEATURES avx512f,avx512dq,avx512vl,fma)
  endif()
endif()

find_package(Threads REQUIRED)
target_link_libraries(samebits PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(SAMEBITS_USE_TBB)
  find_package(TBB 2021 REQUIRED)
  target_link_libraries(samebits PRIVATE TBB::tbb)
endif()
if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(samebits PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/tools/cmake/exports.map)
endif()
