samebits_add_properties(sum)
# These make millions of terms and cases, so here the time does go into the tests themselves.
set_source_files_properties(speculative.cpp tiny_format.cpp PROPERTIES COMPILE_OPTIONS -O1)
