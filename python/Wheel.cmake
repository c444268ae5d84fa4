# What a wheel holds besides the Python sources: the extension, and the oneTBB that it was linked with.

install(TARGETS samebits_python LIBRARY DESTINATION samebits COMPONENT python)
if(NOT SAMEBITS_USE_TBB)
  return()
endif()

find_package(TBB REQUIRED)
get_target_property(tbb_library TBB::tbb LOCATION)
file(REAL_PATH ${tbb_library} tbb_library)
find_program(PATCHELF patchelf REQUIRED)
execute_process(COMMAND ${PATCHELF} --print-soname ${tbb_library}
                OUTPUT_VARIABLE tbb_soname OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Under a name of its own, our copy neither replaces another package's oneTBB nor is replaced by it.
string(REPLACE libtbb libtbb-samebits own_soname ${tbb_soname})
set(own_library ${CMAKE_CURRENT_BINARY_DIR}/${own_soname})
add_custom_command(TARGET samebits_python POST_BUILD VERBATIM
  COMMAND ${PATCHELF} --set-soname ${own_soname} --output ${own_library} ${tbb_library}
  COMMAND ${PATCHELF} --replace-needed ${tbb_soname} ${own_soname} $<TARGET_FILE:samebits_python>)
set_target_properties(samebits_python PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
install(PROGRAMS ${own_library} DESTINATION samebits COMPONENT python)

# Its licence, from where PyPI's package or Debian's keeps it.
cmake_path(GET tbb_library PARENT_PATH tbb_directory)
file(GLOB tbb_licences ${tbb_directory}/python*/site-packages/tbb-*.dist-info/LICENSE*
                       ${tbb_directory}/python*/site-packages/tbb-*.dist-info/licenses/*
                       ${tbb_directory}/../../share/doc/libtbb12/copyright)
install(FILES ${tbb_licences} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/oneTBB COMPONENT python)
