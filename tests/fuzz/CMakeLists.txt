add_library(fuzz_support OBJECT support.cpp)
target_link_libraries(fuzz_support PUBLIC ardy_core)

foreach(target tensor_file prompt_bank model_folder)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE fuzz_support)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(fuzz_model_folder PRIVATE ardy_capi)
