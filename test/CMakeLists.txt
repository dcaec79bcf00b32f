# nfr_tests builds all that `make test` runs. A plain `make` builds nothing here.

add_subdirectory(port)
if(CMAKE_CROSSCOMPILING)
  # Only the conformance suite runs there: make test-ports TARGET=...
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_subdirectory(hosts)
  endif()
  return()
endif()

add_custom_target(nfr_tests)
add_dependencies(nfr_tests nfr nfr_man_page nfr_unit_tests)

find_package(GTest CONFIG QUIET)
if(TARGET GTest::gmock)
  list(TRANSFORM NFR_FEATURES_ON REPLACE "(.+)" "unit/with_\\1/*.cpp" OUTPUT_VARIABLE of_features)
  file(GLOB unit_sources CONFIGURE_DEPENDS ${of_features} unit/*.cpp unit/${NFR_OS}/*.cpp unit/${NFR_CPU}/*.cpp support/*.cpp)
  add_executable(nfr_unit_tests ${unit_sources})
  target_link_libraries(nfr_unit_tests PRIVATE nfr_watch GTest::gmock GTest::gtest_main)
  target_include_directories(nfr_unit_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src/os ${PROJECT_SOURCE_DIR}/src/cpu)
  target_compile_definitions(nfr_unit_tests PRIVATE NFR_OS="${NFR_OS}")
  nfr_allow_unity(nfr_unit_tests)
  set_target_properties(nfr_unit_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
  if(NFR_OS STREQUAL "linux")
    # Part of the agent, which exports none of it.
    target_sources(nfr_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src/os/linux/agent/seccomp_filter.cpp)
  endif()
  add_subdirectory(support/specimen)
  add_dependencies(nfr_unit_tests specimen specimen_compressed)
  target_compile_definitions(nfr_unit_tests PRIVATE NFR_SPECIMEN="$<TARGET_FILE:specimen>"
                             NFR_COMPRESSED_SPECIMEN="$<TARGET_FILE:specimen_compressed>")
  # Compiling the tests takes far longer than running them.
  target_compile_options(nfr_unit_tests PRIVATE $<$<CONFIG:Release>:-O1>)
  set_target_properties(nfr_unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
else()
  add_custom_target(nfr_unit_tests
                    COMMAND ${CMAKE_COMMAND} -E echo "GoogleTest is missing. Run ./configure --install-packages=test."
                    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
endif()

# The stubs record nothing, so they need no programs to record.
if(NOT NFR_OS STREQUAL "stub")
  file(GLOB saved_stacks_sources CONFIGURE_DEPENDS support/saved_stacks/*.cpp)
  add_executable(saved_stacks ${saved_stacks_sources})
  target_link_libraries(saved_stacks PRIVATE nfr_unwind nfr_transport)
  target_include_directories(saved_stacks PRIVATE .)
  set_target_properties(saved_stacks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(saved_stacks nfr_agent)
  add_dependencies(nfr_tests saved_stacks)

  if(NFR_OS STREQUAL "linux")
    add_executable(single_step support/single_step/main.cpp)
    target_link_libraries(single_step PRIVATE nfr_unwind)
    target_include_directories(single_step PRIVATE ${PROJECT_SOURCE_DIR}/src/os)
    set_target_properties(single_step PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(nfr_tests single_step)
  endif()

  add_subdirectory(hosts)
  add_dependencies(nfr_tests nfr_test_hosts)
  add_subdirectory(programs)
  add_dependencies(nfr_tests nfr_test_programs)
  add_subdirectory(bench)
  add_subdirectory(fuzz)
endif()
