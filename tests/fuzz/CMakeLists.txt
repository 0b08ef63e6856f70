# One harness, driven by a seeded loop here and by libFuzzer in scripts/slow_checks.
add_library(model_file_harness OBJECT model_file_harness.cpp)
target_link_libraries(model_file_harness PUBLIC hornbeam::hornbeam hornbeam_engine)

add_executable(seeded_model_files seeded_driver.cpp)
target_link_libraries(seeded_model_files PRIVATE model_file_harness)
add_test(NAME seeded_model_files
  COMMAND seeded_model_files ${PROJECT_SOURCE_DIR}/tests/kept_models 6000)

add_executable(fuzz_model_files EXCLUDE_FROM_ALL)
target_link_libraries(fuzz_model_files PRIVATE model_file_harness -fsanitize=fuzzer)
