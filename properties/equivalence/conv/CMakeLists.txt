find_package(Eigen3 REQUIRED NO_MODULE)
find_library(ONEDNN_LIBRARY dnnl REQUIRED)
samebits_add_properties(conv OPERATIONS conv2d LIBRARIES Eigen3::Eigen ${ONEDNN_LIBRARY})
# On layers this small oneDNN's threads would only spin.
set_property(TEST conv APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
