samebits_add_properties(sum OPERATIONS sum)
# It visits every case of a tiny format, so here the time does go into the test itself.
set_source_files_properties(tiny_format.cpp PROPERTIES COMPILE_OPTIONS -O2)
