# Everything below the API, apart from the CUDA back end.
file(GLOB core_sources CONFIGURE_DEPENDS
  base/*.cpp params/*.cpp data/*.cpp model/*.cpp cpu/*.cpp train/*.cpp devices/*.cpp)
add_library(hornbeam_core STATIC ${core_sources})
target_link_libraries(hornbeam_core PUBLIC hornbeam_options)
# Where its short loops happen to fall would otherwise move a narrow table's time by 15%.
set_source_files_properties(cpu/tally.cpp PROPERTIES COMPILE_OPTIONS -falign-loops=64)

add_subdirectory(cpu/simd)
add_subdirectory(cuda)

# The API is linked once for each form of the CUDA back end.
file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)
add_library(hornbeam_api OBJECT ${api_sources})
target_link_libraries(hornbeam_api PRIVATE hornbeam_options)

add_library(hornbeam_engine STATIC $<TARGET_OBJECTS:hornbeam_api>)
target_link_libraries(hornbeam_engine PUBLIC hornbeam_cuda hornbeam_core)

if(TARGET hornbeam_cuda_emulated)
  add_library(hornbeam_emulated STATIC $<TARGET_OBJECTS:hornbeam_api>)
  target_link_libraries(hornbeam_emulated PUBLIC hornbeam_cuda_emulated hornbeam_core)
endif()

add_subdirectory(library)
