add_library(hornbeam_cuda STATIC absent.cpp)
target_link_libraries(hornbeam_cuda PUBLIC hornbeam_core)
