# `make fuzz` searches. Here the seeds, and what it has found, are replayed as tests.
if(NOT TARGET samebits_parsers)
  return()
endif()

add_library(fuzz_replay OBJECT replay.cpp)
target_link_libraries(fuzz_replay PUBLIC samebits_parsers)
target_compile_options(fuzz_replay PUBLIC -O0)

foreach(parser IN ITEMS npy arguments model)
  file(GLOB corpus CONFIGURE_DEPENDS corpus/${parser}/*)
  add_executable(${parser}_replay ${parser}.cpp)
  target_link_libraries(${parser}_replay PRIVATE fuzz_replay)
  add_test(NAME fuzz_${parser} COMMAND ${parser}_replay ${corpus})
endforeach()
