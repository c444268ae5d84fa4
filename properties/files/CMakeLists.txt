if(TARGET samebits_parsers)
  samebits_add_properties(files LIBRARIES samebits_parsers)
  # commit.cpp stands in for file systems that lack these calls.
  target_link_options(files_test PRIVATE LINKER:--wrap=renameat2,--wrap=link,--wrap=access)
endif()
