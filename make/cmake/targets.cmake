# One library a directory of src/share, each naming what it may use, and the nfr program.

# With --unity each library is one file. Unoptimised, all that lies above the port is, so that the standard
# templates are compiled only once. But a sanitized build needs only some of the libraries, and for Windows one
# file has too many sections for GNU's tools.
if(NFR_UNITY AND NOT CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT NFR_SANITIZE AND NOT (WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  add_library(nfr_shared STATIC)
  nfr_allow_unity(nfr_shared)
  target_link_libraries(nfr_shared PUBLIC nfr_runtime)
endif()

function(nfr_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "IN;USES;SOURCES")
  list(TRANSFORM arg_IN PREPEND share/)
  nfr_pick_sources(sources ${arg_IN})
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

nfr_library(utilities IN utilities)
nfr_library(runtime IN runtime SOURCES ${NFR_PORT_SOURCES}
            USES nfr_utilities nfr_uses_capstone Threads::Threads ${NFR_LIBRARIES})
target_include_directories(nfr_runtime PRIVATE ${PROJECT_SOURCE_DIR}/src/os ${NFR_PORT_GENERATED})
nfr_library(consumer IN jfr/consumer USES nfr_utilities nfr_uses_zlib Threads::Threads)
nfr_library(report IN report report/print report/view USES nfr_consumer)
nfr_library(visual IN report/diff report/export report/latency report/page SOURCES ${NFR_PAGE_ASSETS} USES nfr_report nfr_uses_zlib)

target_link_libraries(nfr PRIVATE nfr_cli)
if(NOT jfr IN_LIST NFR_FEATURES_ON)
  nfr_library(cli IN cli USES nfr_visual nfr_runtime)
  return()
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
set(schema ${PROJECT_SOURCE_DIR}/src/share/jfr/metadata/metadata.xml)
set(generator ${PROJECT_SOURCE_DIR}/make/tools/generate_events.py)
set(generated_sources ${generated}/jfr/metadata/events.hpp ${generated}/jfr/metadata/events.cpp)
add_custom_command(OUTPUT ${generated_sources} DEPENDS ${schema} ${generator}
                   COMMAND Python3::Interpreter ${generator} ${schema} ${generated}/jfr/metadata)

nfr_library(transport IN transport USES nfr_runtime)
nfr_library(symbols IN symbols USES nfr_runtime nfr_uses_elfutils nfr_uses_libiberty)
nfr_library(unwind IN unwind USES nfr_symbols nfr_uses_libunwind)
nfr_library(metadata IN jfr/metadata USES nfr_utilities SOURCES ${generated_sources})
target_include_directories(nfr_options INTERFACE ${generated})
add_custom_target(nfr_generated DEPENDS ${generated_sources})
nfr_library(recorder IN jfr/recorder USES nfr_metadata nfr_runtime nfr_uses_pugixml)
nfr_library(periodic IN jfr/process jfr/stacks jfr/sources jfr/sources/events jfr/periodic jfr/service
            USES nfr_dcmd nfr_unwind nfr_transport)
nfr_library(dcmd IN jfr/dcmd USES nfr_recorder nfr_report)
nfr_library(annotate IN report/annotate USES nfr_report nfr_symbols nfr_uses_capstone)
nfr_library(watch IN watch USES nfr_periodic nfr_report)
nfr_library(cli IN cli USES nfr_dcmd nfr_visual nfr_annotate nfr_watch)
