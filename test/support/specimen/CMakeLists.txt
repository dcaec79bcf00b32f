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

# Code that the tests do run, compiled in each way that makes a frame depend on the frame pointer.
function(add_live_frames variant)
  add_library(${variant} OBJECT live/frames.c)
  target_compile_definitions(${variant} PRIVATE VARIANT=${variant})
  target_compile_options(${variant} PRIVATE -fno-omit-frame-pointer -fno-sanitize=all ${ARGN})
  target_link_libraries(nfr_unit_tests PRIVATE ${variant})
endfunction()

add_live_frames(plain_frames -O0)
add_live_frames(optimized_frames -O2)
add_live_frames(probed_frames -O2 -fstack-clash-protection)
add_live_frames(bare_frames -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables)
