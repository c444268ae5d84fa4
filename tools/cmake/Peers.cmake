# The peers: outside libraries that the tests and the benchmark compare against. None is required.
include_guard()

# samebits_link_peers(TARGET MISSING)
#
# Code that uses a peer is in a source named after it, `eigen.cpp` or `onednn.cpp`. This links TARGET with the peers
# that its sources name. It leaves out the source of each that is not installed, and lists those peers in MISSING.
function(samebits_link_peers target missing)
  find_package(Eigen3 QUIET NO_MODULE)
  if(Eigen3_FOUND)
    set(eigen Eigen3::Eigen)
  endif()
  # oneDNN's own CMake package asks for OpenCL, which a comparison on the CPU has no use for.
  find_library(ONEDNN_LIBRARY dnnl)
  find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl.hpp)
  if(ONEDNN_LIBRARY AND ONEDNN_INCLUDE_DIR)
    set(onednn ${ONEDNN_LIBRARY})
  endif()

  get_target_property(sources ${target} SOURCES)
  set(absent "")
  foreach(peer IN ITEMS eigen onednn)
    if(NOT sources MATCHES "(^|[/;])${peer}\\.cpp")
      continue()
    elseif(${peer})
      target_link_libraries(${target} PRIVATE ${${peer}})
      target_include_directories(${target} SYSTEM PRIVATE $<$<STREQUAL:${peer},onednn>:${ONEDNN_INCLUDE_DIR}>)
    else()
      message(NOTICE "${peer} was not found, so ${target} skips its comparisons with it")
      list(FILTER sources EXCLUDE REGEX "(^|/)${peer}\\.cpp$")
      list(APPEND absent ${peer})
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES ${sources})
  set(${missing} ${absent} PARENT_SCOPE)
endfunction()
