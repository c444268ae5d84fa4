# Built with the other tests, and run by `make test-large` alone.
add_executable(large_test large.cpp)
target_link_libraries(large_test PRIVATE samebits_properties samebits::samebits)
