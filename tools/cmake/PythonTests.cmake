include_guard()

function(samebits_has_numpy accepted python)
  execute_process(COMMAND ${python} -c "import numpy, onnx" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()
# Debian's own comes first: it is the one that `make test` installs NumPy and ONNX for.
find_program(SAMEBITS_NUMPY_PYTHON python3 HINTS /usr/bin VALIDATOR samebits_has_numpy REQUIRED
             DOC "A Python with NumPy and ONNX, for the tests of the command and the manual")

# samebits_add_python_tests(PREFIX [NAME=VALUE...])
#
# Makes each test_NAME.py of the calling directory into the test PREFIX_NAME, with these environment variables.
function(samebits_add_python_tests prefix)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
  foreach(module IN LISTS modules)
    string(REGEX REPLACE "^test(.*)\\.py$" "${prefix}\\1" name ${module})
    add_test(NAME ${name} COMMAND ${SAMEBITS_NUMPY_PYTHON} -B -m unittest ${module}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS ${prefix}
                         ENVIRONMENT "SAMEBITS_COMMAND=$<TARGET_FILE:samebits_command>;${ARGN}")
  endforeach()
endfunction()
