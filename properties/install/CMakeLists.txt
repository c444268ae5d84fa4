# `make test-install` builds the outside program. This target only tells the linter how it is compiled.
add_library(install_consumer OBJECT EXCLUDE_FROM_ALL consumer/consumer.cpp)
target_link_libraries(install_consumer PRIVATE samebits::samebits)
if(TARGET samebits_model)
  target_sources(install_consumer PRIVATE consumer/model.cpp)
  target_link_libraries(install_consumer PRIVATE samebits::model)
endif()
