cmake_minimum_required(VERSION 3.25)
include(cmake/version.cmake)
project(hornbeam VERSION ${hornbeam_release} LANGUAGES CXX)

set(HORNBEAM_CUDA AUTO CACHE STRING "The CUDA back end: AUTO (if nvcc is found), ON or OFF")
option(HORNBEAM_PYTHON "Build the Python extension" OFF)
option(HORNBEAM_TESTS "Build the C++ tests, and the CUDA back end on the emulator" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(Threads REQUIRED)

# Every operation rounds once, so that all devices and instruction sets give the same bits.
add_library(hornbeam_options INTERFACE)
target_include_directories(hornbeam_options INTERFACE src)
target_link_libraries(hornbeam_options INTERFACE Threads::Threads)
target_compile_options(hornbeam_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-fast-math;-Wall;-Wextra;-Wno-psabi>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>")
# A project that includes this one may name no build type.
target_compile_options(hornbeam_options INTERFACE "$<$<CONFIG:>:-O3;-DNDEBUG>")

if(HORNBEAM_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_subdirectory(tests/emulator)
endif()

add_subdirectory(src)

if(HORNBEAM_PYTHON)
  add_subdirectory(bindings)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_executable(matrix_program EXCLUDE_FROM_ALL bench/matrix/sides/program.cpp)
  target_link_libraries(matrix_program PRIVATE hornbeam::hornbeam)
  foreach(name costs steps)
    add_executable(limits_${name} EXCLUDE_FROM_ALL
      bench/limits/${name}.cpp bench/limits/core_clock.cpp)
    target_link_libraries(limits_${name} PRIVATE hornbeam_engine ${CMAKE_DL_LIBS})
  endforeach()
  target_compile_options(limits_costs PRIVATE -march=native)
endif()
if(HORNBEAM_TESTS)
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/library)
endif()
