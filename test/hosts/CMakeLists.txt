# One program a source file, in BUILD/test/hosts.

find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(nfr_test_hosts)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(host_${name} ${source})
  set_target_properties(host_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(host_${name} PRIVATE _GNU_SOURCE HOST_NAME="${name}")
  target_link_libraries(host_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
  # Binding a function at its first call would take kilobytes of a small stack.
  target_link_options(host_${name} PRIVATE LINKER:-z,now)
  add_dependencies(nfr_test_hosts host_${name})
endforeach()
