# What a wheel holds besides the Python sources: the extension, and the notices of the code that is compiled into it.

# The extension must name no directory to search. If it did, the interpreter's own would not be searched, so under conda
# it would load the system's libstdc++, which is too old for the environment's other packages.
install(TARGETS samebits_python LIBRARY DESTINATION samebits COMPONENT python)

set(find_licence "from importlib.metadata import files
print(next(file.locate() for file in files('nanobind') if file.name == 'LICENSE' and 'dist-info' in str(file)))")
execute_process(COMMAND ${Python_EXECUTABLE} -c "${find_licence}"
                OUTPUT_VARIABLE nanobind_licence OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# nanobind brings robin-map, whose licence is the comment that opens its header.
file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
string(FIND "${header}" "#ifndef" comment_length)
string(SUBSTRING "${header}" 0 ${comment_length} robin_map_licence)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/LICENSE "${robin_map_licence}")

install(FILES ${nanobind_licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind COMPONENT python)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses/robin-map
        COMPONENT python)
