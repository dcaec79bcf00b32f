# One library for each layer of make/layers.txt, and the nfr program.

# With --unity each library is one file. Unoptimised, all that lies above the port is, so that the standard
# templates are compiled only once. But a sanitized build needs only some of the libraries, and for Windows one
# file has too many sections for GNU's tools.
if(NFR_UNITY AND NOT CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT NFR_SANITIZE AND NOT (WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  add_library(nfr_shared STATIC)
  nfr_allow_unity(nfr_shared)
  target_link_libraries(nfr_shared PUBLIC nfr_runtime)
endif()

set(layers_file ${PROJECT_SOURCE_DIR}/make/layers.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${layers_file})

# The library is nfr_ and the last part of the layer's name. It links the layers below that this build has.
# WITH names subdirectories, and USES the libraries of others.
function(nfr_library layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "WITH;USES;SOURCES")
  cmake_path(GET layer FILENAME name)
  file(STRINGS ${layers_file} row REGEX "^${layer}:")
  string(REGEX MATCHALL " [^ ]+" below "${row}")
  list(TRANSFORM below REPLACE "^ (.*/)?" "nfr_")
  foreach(library IN LISTS below)
    if(TARGET ${library})
      list(APPEND arg_USES ${library})
    endif()
  endforeach()
  list(TRANSFORM arg_WITH PREPEND share/${layer}/)
  nfr_pick_sources(sources share/${layer} ${arg_WITH})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(TARGET nfr_shared AND NOT name MATCHES "utilities|runtime")
    list(FILTER arg_USES INCLUDE REGEX "^nfr_uses_|::")
    target_sources(nfr_shared PRIVATE ${sources} ${arg_SOURCES})
    target_link_libraries(nfr_shared PUBLIC ${arg_USES})
    add_library(nfr_${name} ALIAS nfr_shared)
  else()
    add_library(nfr_${name} STATIC ${sources} ${arg_SOURCES})
    target_link_libraries(nfr_${name} PUBLIC nfr_options ${arg_USES})
    nfr_allow_unity(nfr_${name})
    # libnfr_warmup has these in it.
    if(NFR_OS STREQUAL "linux" AND name MATCHES "utilities|consumer|metadata")
      target_compile_options(nfr_${name} PRIVATE -fPIC -fvisibility=hidden)
    endif()
  endif()
endfunction()

add_executable(nfr ${PROJECT_SOURCE_DIR}/src/share/cli/main.cpp)

nfr_library(utilities)
nfr_library(runtime SOURCES ${NFR_PORT_SOURCES} USES nfr_uses_capstone Threads::Threads ${NFR_LIBRARIES})
target_include_directories(nfr_runtime PRIVATE ${PROJECT_SOURCE_DIR}/src/os ${NFR_PORT_GENERATED})
nfr_library(jfr/consumer USES nfr_uses_zlib Threads::Threads)
nfr_library(analysis)
nfr_library(report WITH diff export latency page print view SOURCES ${NFR_PAGE_ASSETS} USES nfr_uses_zlib)

target_link_libraries(nfr PRIVATE nfr_cli)
if(NOT jfr IN_LIST NFR_FEATURES_ON)
  nfr_library(cli USES nfr_report nfr_runtime)
  return()
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
set(schema ${PROJECT_SOURCE_DIR}/src/share/jfr/metadata/metadata.xml)
set(generator ${PROJECT_SOURCE_DIR}/make/tools/generate_events.py)
set(generated_sources ${generated}/jfr/metadata/events.hpp ${generated}/jfr/metadata/events.cpp)
add_custom_command(OUTPUT ${generated_sources} DEPENDS ${schema} ${generator}
                   COMMAND Python3::Interpreter ${generator} ${schema} ${generated}/jfr/metadata)

nfr_library(transport)
nfr_library(symbols USES nfr_uses_elfutils nfr_uses_libiberty)
nfr_library(unwind USES nfr_uses_libunwind)
nfr_library(jfr/metadata SOURCES ${generated_sources})
target_include_directories(nfr_options INTERFACE ${generated})
add_custom_target(nfr_generated DEPENDS ${generated_sources})
nfr_library(jfr/recorder USES nfr_uses_pugixml)
nfr_library(report/annotate USES nfr_uses_capstone)
nfr_library(jfr/dcmd)
nfr_library(jfr/process)
nfr_library(jfr/stacks)
nfr_library(jfr/sources WITH events)
nfr_library(jfr/periodic)
nfr_library(jfr/service)
nfr_library(watch)
nfr_library(cli)
