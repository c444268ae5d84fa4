# The mutants themselves run in `make mutants`. This only checks that each still finds its place in the sources.
find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME mutants_apply COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/catalog.py)
else()
  message(WARNING "The test mutants_apply is left out: it needs Python 3.11")
endif()
