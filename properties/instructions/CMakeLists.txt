set(check ${PROJECT_SOURCE_DIR}/tools/check-instructions)
add_test(NAME no_stray_fused_multiply_add COMMAND ${check} $<TARGET_FILE:samebits> ${CMAKE_OBJDUMP})

# The same check must find one that is there.
add_library(fused_sample STATIC fused_sample.cpp)
target_compile_options(fused_sample PRIVATE -O2 -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  target_compile_options(fused_sample PRIVATE -mfma)
endif()
add_test(NAME a_fused_multiply_add_is_found COMMAND ${check} $<TARGET_FILE:fused_sample> ${CMAKE_OBJDUMP})
set_tests_properties(a_fused_multiply_add_is_found PROPERTIES PASS_REGULAR_EXPRESSION "1 stray fused")
