find_package(Eigen3 REQUIRED NO_MODULE)
find_library(ONEDNN_LIBRARY dnnl REQUIRED)
samebits_add_properties(gradient LIBRARIES Eigen3::Eigen ${ONEDNN_LIBRARY}
  OPERATIONS bias_grad weight_grad merge_partials)
# oneDNN's threads would spin for seconds on a busy machine.
set_property(TEST gradient APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
