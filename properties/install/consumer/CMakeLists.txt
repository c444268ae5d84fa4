# A project outside samebits. It fetches the library from SAMEBITS_GIT_URL if that is set, and else finds it installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(SAMEBITS_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(samebits GIT_REPOSITORY ${SAMEBITS_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(samebits)
else()
  find_package(samebits 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE samebits::samebits)

if(RUNS_A_MODEL)
  add_executable(model model.cpp)
  target_link_libraries(model PRIVATE samebits::model)
endif()
