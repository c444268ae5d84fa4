# The compiler settings that the bits depend on, and the warnings. They hold for this project's directories alone.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "samebits needs GCC or Clang; CMAKE_CXX_COMPILER_ID is ${CMAKE_CXX_COMPILER_ID}")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(unsafe_math "-Ofast|-ffast-math|-funsafe-math-optimizations|-fassociative-math|-freciprocal-math")
string(APPEND unsafe_math "|-ffinite-math-only|-fno-signed-zeros|-fno-honor-nans|-fno-honor-infinities|-ffp-model=fast")
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "${unsafe_math}")
  message(FATAL_ERROR "CMAKE_CXX_FLAGS holds ${CMAKE_MATCH_0}, which changes results, so samebits cannot be built "
                      "with it. Set it on your own targets instead.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-ffp-contract=off -Wall -Wextra)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 gives this warning, wrongly, for "text" + std::string.
endif()
if(SAMEBITS_WERROR)
  add_compile_options(-Werror)
endif()
