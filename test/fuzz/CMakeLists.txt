# A libFuzzer program for each file here, in BUILD/test/fuzz. `make fuzz` builds and runs them.

add_custom_target(nfr_fuzzers)
if(TARGET specimen)
  add_dependencies(nfr_fuzzers specimen specimen_compressed)
else()
  # The specimens come with the unit tests, whose target then says what is missing.
  add_dependencies(nfr_fuzzers nfr_unit_tests)
endif()
file(GLOB fuzzers CONFIGURE_DEPENDS *.cpp)
foreach(file IN LISTS fuzzers)
  cmake_path(GET file STEM name)
  add_executable(fuzz_${name} ${file})
  target_link_libraries(fuzz_${name} PRIVATE nfr_dcmd nfr_symbolize)
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(nfr_fuzzers fuzz_${name})
endforeach()
