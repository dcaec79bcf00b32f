# The programs that the conformance suite records, in BUILD/test/port.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(nfr_port_programs)
add_dependencies(nfr_port_programs nfr nfr_agent)

foreach(name IN ITEMS chain wild_stack)
  add_executable(port_${name} ${name}.c)
  set_target_properties(port_${name} PROPERTIES OUTPUT_NAME ${name})
  # As a distribution builds them, whatever the build type. Not every target has unwind data for C by default.
  target_compile_options(port_${name} PRIVATE -O2 -fomit-frame-pointer -fno-optimize-sibling-calls
                                              -fasynchronous-unwind-tables)
  target_link_libraries(port_${name} PRIVATE Threads::Threads)
  add_dependencies(nfr_port_programs port_${name})
endforeach()
