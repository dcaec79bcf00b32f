# A small library for the tests to read, walk and damage. It is never loaded.

file(GLOB specimen_sources CONFIGURE_DEPENDS *.cpp ${NFR_CPU}/*.c)
add_library(specimen_code OBJECT ${specimen_sources})
target_compile_options(specimen_code PRIVATE -O2 -g2 -fPIC)

foreach(name specimen specimen_compressed)
  add_library(${name} MODULE $<TARGET_OBJECTS:specimen_code>)
  target_link_options(${name} PRIVATE LINKER:--build-id)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_options(specimen_compressed PRIVATE -gz=zlib)
