samebits_add_properties(symbolic LIBRARIES samebits_symbolic)
target_include_directories(symbolic_test BEFORE PRIVATE ${overlay})
target_sources(symbolic_test PRIVATE ${PROJECT_SOURCE_DIR}/properties/support/variants.cpp
               ${PROJECT_SOURCE_DIR}/properties/support/drawn_lines.cpp
               ${PROJECT_SOURCE_DIR}/properties/support/drawn_chain.cpp)
set_tests_properties(symbolic PROPERTIES COST 100)

# A whole run must reach every build of every kernel, but those that prove/excuses.cpp names.
get_property(operations GLOBAL PROPERTY samebits_checked_operations)
list(REMOVE_ITEM operations argmax cast compare random_uniform sort)
list(JOIN operations "," operations)
set_tests_properties(symbolic PROPERTIES ENVIRONMENT "SAMEBITS_MUST_REACH=${operations},-sum_segments")

add_test(NAME symbolic_command COMMAND ${CMAKE_COMMAND} -DPROVE=$<TARGET_FILE:samebits_prove>
         -P ${CMAKE_CURRENT_SOURCE_DIR}/command.cmake)
