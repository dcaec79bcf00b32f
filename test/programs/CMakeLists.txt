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

target_include_directories(program_linked PRIVATE ${PROJECT_SOURCE_DIR}/src/share/include)
target_link_libraries(program_linked PRIVATE nfr_agent)
# A copy that another user runs finds the copy of the library.
set_target_properties(program_linked PROPERTIES BUILD_RPATH "$ORIGIN/../lib")
add_executable(program_unlinked linked.c)
set_target_properties(program_unlinked PROPERTIES OUTPUT_NAME unlinked)
target_compile_definitions(program_unlinked PRIVATE UNLINKED)
add_dependencies(nfr_test_programs program_unlinked)

foreach(name IN ITEMS alpha omega)
  add_library(plugin_${name} MODULE plugin.c)
  target_compile_definitions(plugin_${name} PRIVATE WORK=${name}_work)
  add_dependencies(nfr_test_programs plugin_${name})
endforeach()
