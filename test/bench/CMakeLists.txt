# The programs that run.py needs, in BUILD/test/bench.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(nfr_benchmarks)
add_dependencies(nfr_benchmarks nfr saved_stacks program_resident)

foreach(name IN ITEMS cpu_time spinner)
  add_executable(bench_${name} ${name}.c)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(bench_${name} PRIVATE _GNU_SOURCE)
  add_dependencies(nfr_benchmarks bench_${name})
endforeach()
