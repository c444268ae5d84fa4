samebits_add_properties(elementwise LIBRARIES samebits_drawn_calls)

# Visits every float32 in `make function-errors`, and an even sample of them here.
add_executable(function_sweep sweep/function_sweep.cpp)
target_link_libraries(function_sweep PRIVATE samebits::samebits samebits_reference)
add_test(NAME function_sample COMMAND function_sweep 4093)
