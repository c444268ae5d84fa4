if(NOT TARGET samebits_command)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/tools/cmake/PythonTests.cmake)

samebits_add_properties(command_faults LIBRARIES samebits_commands)

string(REGEX MATCH "-fsanitize" sanitized "${CMAKE_CXX_FLAGS}")
samebits_add_python_tests(command SAMEBITS_SANITIZED=$<BOOL:${sanitized}>)
set_property(TEST command_arguments command_inputs command_outputs APPEND PROPERTY LABELS sanitize)
