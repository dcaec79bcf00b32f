# The programs that the conformance suite records, in BUILD/test/port.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(nfr_port_programs)
add_dependencies(nfr_port_programs nfr nfr_agent)

function(port_program name source)
  add_executable(port_${name} ${source})
  set_target_properties(port_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(nfr_port_programs port_${name})
endfunction()

function(recorded_program name source)
  port_program(${name} ${source})
  # As a distribution builds them, whatever the build type. Not every target has unwind data for C by default.
  target_compile_options(port_${name} PRIVATE -O2 -fomit-frame-pointer -fno-optimize-sibling-calls
                                              -fasynchronous-unwind-tables ${ARGN})
  target_link_libraries(port_${name} PRIVATE Threads::Threads)
endfunction()

recorded_program(chain chain.c -g)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # zig takes it only in this form.
  target_link_options(port_chain PRIVATE -Wl,--build-id)
endif()
recorded_program(wild_stack wild_stack.c)

if(NFR_OS STREQUAL "linux")
  port_program(parse_cpuinfo parse_cpuinfo.cpp)
  target_include_directories(port_parse_cpuinfo PRIVATE ${PROJECT_SOURCE_DIR}/src/os)
  target_link_libraries(port_parse_cpuinfo PRIVATE nfr_runtime)
endif()

if(NFR_HAS_AGENT)
  recorded_program(signalled signalled.c)
  recorded_program(eventful eventful.c)
  target_include_directories(port_eventful PRIVATE ${NFR_HEADERS})
  target_link_libraries(port_eventful PRIVATE nfr_agent)
endif()

# For real_kernel.sh.
if(NFR_TARGET STREQUAL "linux-aarch64")
  recorded_program(signed_chain chain.c -mbranch-protection=standard)
endif()
if(NFR_OS STREQUAL "linux" AND CMAKE_CROSSCOMPILING)
  recorded_program(busy_polling ../hosts/busy_polling.c)
  target_compile_definitions(port_busy_polling PRIVATE _GNU_SOURCE HOST_NAME="busy_polling")
endif()
