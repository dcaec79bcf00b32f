# One library a directory of src/share, each naming what it may use, and the nfr program.

function(nfr_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "IN;USES;SOURCES")
  list(TRANSFORM arg_IN PREPEND share/)
  nfr_pick_sources(sources ${arg_IN})
  add_library(nfr_${name} STATIC ${sources} ${arg_SOURCES})
  target_link_libraries(nfr_${name} PUBLIC nfr_options ${arg_USES})
  nfr_allow_unity(nfr_${name})
endfunction()

nfr_library(utilities IN utilities)
nfr_library(runtime IN runtime SOURCES ${NFR_PORT_SOURCES}
            USES nfr_utilities nfr_uses_capstone Threads::Threads ${NFR_LIBRARIES})
target_include_directories(nfr_runtime PRIVATE ${PROJECT_SOURCE_DIR}/src/os ${NFR_PORT_GENERATED})
nfr_library(consumer IN jfr/consumer USES nfr_utilities)
nfr_library(report IN report USES nfr_consumer)

nfr_pick_sources(cli_sources share/cli)
add_executable(nfr ${cli_sources})
nfr_allow_unity(nfr)
target_link_libraries(nfr PRIVATE nfr_report nfr_runtime)
install(TARGETS nfr RUNTIME DESTINATION bin)
if(NOT jfr IN_LIST NFR_FEATURES_ON)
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
target_include_directories(nfr_metadata PUBLIC ${generated})
nfr_library(recorder IN jfr/recorder USES nfr_metadata nfr_runtime nfr_uses_pugixml)
nfr_library(periodic IN jfr/periodic jfr/periodic/sampling USES nfr_recorder nfr_unwind nfr_transport)
nfr_library(dcmd IN jfr/dcmd USES nfr_periodic nfr_report)
target_link_libraries(nfr PRIVATE nfr_dcmd)
