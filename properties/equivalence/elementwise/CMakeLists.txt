samebits_add_properties(elementwise)

# Visits every float32 in `make exp-log-error`, and an even sample of them here.
add_executable(exp_log_sweep sweep/exp_log_sweep.cpp)
target_link_libraries(exp_log_sweep PRIVATE samebits::samebits samebits_reference)
add_test(NAME exp_log_sample COMMAND exp_log_sweep 1021)
