set(kernel_sources
  card_table.cu category_search.cu gradient_sampling.cu gradients.cu growth.cu histogram.cu
  leaf_quantiles.cu leaves.cu losses.cu ordered_metrics.cu panels.cu partition.cu predict.cu
  queries.cu shap.cu sparse_search.cu split.cu wanted_histograms.cu)
set(host_sources
  assignment.cpp batch_inputs.cpp block_cache.cpp capacity.cpp card_array.cpp demand.cpp
  device.cpp exchange.cpp explainer.cpp feature_groups.cpp ferry.cpp graph.cpp grower.cpp
  histogram_builder.cpp launch_sizes.cpp memory.cpp predictor.cpp resident_model.cpp
  resident_problem.cpp round.cpp row_passes.cpp sparse_runs.cpp station.cpp stream.cpp training.cpp
  tree_passes.cpp workspace.cpp)

# Sets `obstacle` to why there is no usable nvcc, or to nothing.
function(hornbeam_find_nvcc obstacle)
  set(least_version 13.0)
  set(${obstacle} "" PARENT_SCOPE)
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    # Or a later run would not look again.
    unset(CMAKE_CUDA_COMPILER CACHE)
    set(${obstacle} "there is no nvcc on PATH that works with this C++ compiler" PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
  string(REGEX MATCH "release ([0-9]+\\.[0-9]+)" release "${banner}")
  if(NOT release OR CMAKE_MATCH_1 VERSION_LESS least_version)
    set(${obstacle} "${CMAKE_CUDA_COMPILER} is not nvcc ${least_version} or later" PARENT_SCOPE)
  endif()
endfunction()

if(HORNBEAM_CUDA)
  hornbeam_find_nvcc(obstacle)
else()
  set(obstacle "HORNBEAM_CUDA is off")
endif()

if(NOT obstacle)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for each, and the oldest one's PTX, which every other card can compile.
    set(CMAKE_CUDA_ARCHITECTURES 75 80-real 86-real 90-real 100-real 120-real)
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  message(STATUS "hornbeam: building the CUDA back end for ${CMAKE_CUDA_ARCHITECTURES}")

  # CMake 3.25 does not know this flag, and would fall back on C++17.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

  add_library(hornbeam_cuda STATIC ${kernel_sources} ${host_sources})
  set(nvcc_options
    --fmad=false --compress-mode=size -Xfatbin=-compress-all
    -Xcompiler=-ffp-contract=off,-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers)
  target_compile_options(hornbeam_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
  # The static runtime looks for a driver only when first called, so the library loads without one.
  target_link_libraries(hornbeam_cuda PRIVATE CUDA::cudart_static)
elseif(HORNBEAM_CUDA AND NOT HORNBEAM_CUDA STREQUAL "AUTO")
  message(FATAL_ERROR "HORNBEAM_CUDA is on, but ${obstacle}")
else()
  message(STATUS "hornbeam: building for the CPU alone, because ${obstacle}")
  add_library(hornbeam_cuda STATIC absent.cpp)
endif()
target_link_libraries(hornbeam_cuda PUBLIC hornbeam_core)

if(HORNBEAM_TESTS)
  add_library(hornbeam_cuda_emulated STATIC ${kernel_sources} ${host_sources})
  target_link_libraries(hornbeam_cuda_emulated PUBLIC hornbeam_core)
  hornbeam_emulate_cuda(hornbeam_cuda_emulated)
endif()
