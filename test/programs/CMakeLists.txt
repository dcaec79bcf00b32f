# Programs whose profile is known, one a source file, in BUILD/test/programs.

find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(nfr_test_programs)

# Whatever the build type, they are built as a distribution would: optimised, without frame pointers.
add_compile_options(-O2 -g0 -fomit-frame-pointer -fno-optimize-sibling-calls)
add_compile_definitions(_GNU_SOURCE)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "/plugin\\.c$")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(program_${name} ${source})
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(program_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(nfr_test_programs program_${name})
endforeach()
target_link_options(program_static_parent PRIVATE -static)
target_link_options(program_neighbours PRIVATE -rdynamic)

add_executable(program_shop ${PROJECT_SOURCE_DIR}/doc/examples/server/shop.cpp)
set_target_properties(program_shop PROPERTIES OUTPUT_NAME shop)
add_library(event_plugin MODULE plugins/events.cpp)
add_dependencies(nfr_test_programs program_shop event_plugin)
foreach(target IN ITEMS program_linked program_emit program_emit_cpp program_shop event_plugin)
  target_include_directories(${target} PRIVATE ${NFR_HEADERS})
  target_link_libraries(${target} PRIVATE nfr_agent Threads::Threads)
  # A copy that another user runs finds the copy of the library.
  set_target_properties(${target} PROPERTIES BUILD_RPATH "$ORIGIN/../lib")
endforeach()
add_executable(program_unlinked linked.c)
set_target_properties(program_unlinked PROPERTIES OUTPUT_NAME unlinked)
target_compile_definitions(program_unlinked PRIVATE UNLINKED)
add_dependencies(nfr_test_programs program_unlinked)

foreach(name IN ITEMS alpha omega)
  add_library(plugin_${name} MODULE plugin.c)
  target_compile_definitions(plugin_${name} PRIVATE WORK=${name}_work)
  add_dependencies(nfr_test_programs plugin_${name})
endforeach()
