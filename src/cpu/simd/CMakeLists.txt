# One object for each instruction set. Always optimised, so that every shared function is inlined:
# an out-of-line copy could be linked into code that runs on a narrower processor.
function(hornbeam_add_kernels name)
  set(target hornbeam_kernels_${name})
  add_library(${target} OBJECT kernels.cpp)
  target_link_libraries(${target} PRIVATE hornbeam_options)
  target_compile_definitions(${target} PRIVATE HORNBEAM_KERNELS=k${name}Kernels)
  target_compile_options(${target} PRIVATE -O3 ${ARGN})
  target_sources(hornbeam_core PRIVATE $<TARGET_OBJECTS:${target}>)
  set_property(GLOBAL APPEND PROPERTY HORNBEAM_KERNEL_OBJECTS $<TARGET_OBJECTS:${target}>)
endfunction()

hornbeam_add_kernels(Baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  hornbeam_add_kernels(Avx2 -mavx2 -mbmi -mbmi2 -mpopcnt)
  hornbeam_add_kernels(Avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
    -mavx512vbmi2 -mbmi -mbmi2 -mpopcnt -mprefer-vector-width=512)
endif()
