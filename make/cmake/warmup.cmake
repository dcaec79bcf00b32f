# libnfr_warmup. It takes the reader and the metadata from the recorder's libraries, and exports none of them.

file(GLOB warmup_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/warmup/*.cpp)
set(port_part ${NFR_PORT_SOURCES})
list(FILTER port_part INCLUDE REGEX "/(file_stream|signal_blocking)\\.cpp$")
add_library(nfr_warmup SHARED ${warmup_sources} ${port_part} ${PROJECT_SOURCE_DIR}/src/share/runtime/file.cpp)
nfr_allow_unity(nfr_warmup)
# A program must never get the old libraries that a tarball bundles for the recorder.
set_target_properties(nfr_warmup PROPERTIES INSTALL_RPATH "")
target_include_directories(nfr_warmup PRIVATE ${PROJECT_SOURCE_DIR}/src/os)
target_compile_options(nfr_warmup PRIVATE -fvisibility=hidden -fvisibility-inlines-hidden $<$<CONFIG:Release>:-Og>)
if(NFR_HAS_ONE_BUNDLE)
  # That holds all of the recorder, so the parts are compiled again.
  nfr_pick_sources(parts share/utilities share/jfr/consumer share/jfr/metadata)
  target_sources(nfr_warmup PRIVATE ${parts} ${generated}/jfr/metadata/events.cpp)
  target_link_libraries(nfr_warmup PRIVATE nfr_options nfr_uses_zlib Threads::Threads)
  add_dependencies(nfr_warmup nfr_generated)
else()
  target_link_libraries(nfr_warmup PRIVATE nfr_consumer nfr_metadata)
endif()
set(exports ${PROJECT_BINARY_DIR}/generated/warmup.exports)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: nfr_warmup_*; local: *; };\n")
target_link_options(nfr_warmup PRIVATE LINKER:--version-script=${exports},--gc-sections)
