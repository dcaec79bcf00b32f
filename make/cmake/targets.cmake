# One library a directory of src/share, each naming what it may use; the nfr program; and the agent.

function(nfr_library name directory)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES;SOURCES")
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/${directory}/*.cpp)
  add_library(nfr_${name} STATIC ${sources} ${arg_SOURCES})
  target_link_libraries(nfr_${name} PUBLIC nfr_options ${arg_USES})
endfunction()

set(generated ${PROJECT_BINARY_DIR}/generated)
set(schema ${PROJECT_SOURCE_DIR}/src/share/jfr/metadata/metadata.xml)
set(generator ${PROJECT_SOURCE_DIR}/make/tools/generate_events.py)
set(generated_sources ${generated}/jfr/metadata/events.hpp ${generated}/jfr/metadata/events.cpp)
add_custom_command(OUTPUT ${generated_sources} DEPENDS ${schema} ${generator}
                   COMMAND Python3::Interpreter ${generator} ${schema} ${generated}/jfr/metadata)

nfr_library(utilities utilities USES fmt::fmt tsl::robin_map)
nfr_library(runtime runtime USES nfr_utilities PkgConfig::capstone Threads::Threads SOURCES ${NFR_PORT_SOURCES})
target_include_directories(nfr_runtime PRIVATE ${PROJECT_SOURCE_DIR}/src/os ${NFR_PORT_GENERATED})
nfr_library(transport transport USES nfr_runtime)
nfr_library(symbols symbols USES nfr_runtime PkgConfig::elfutils PkgConfig::libdeflate ${NFR_LIBIBERTY})
nfr_library(unwind unwind USES nfr_symbols PkgConfig::libunwind)
nfr_library(metadata jfr/metadata USES nfr_utilities SOURCES ${generated_sources})
target_include_directories(nfr_metadata PUBLIC ${generated})
nfr_library(recorder jfr/recorder USES nfr_metadata nfr_runtime pugixml::pugixml)
file(GLOB sampling_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/jfr/periodic/sampling/*.cpp)
nfr_library(periodic jfr/periodic USES nfr_recorder nfr_unwind nfr_transport SOURCES ${sampling_sources})
nfr_library(consumer jfr/consumer USES nfr_utilities)
nfr_library(report report USES nfr_consumer)
nfr_library(dcmd jfr/dcmd USES nfr_periodic nfr_report)

file(GLOB cli_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/cli/*.cpp)
add_executable(nfr ${cli_sources})
target_link_libraries(nfr PRIVATE nfr_dcmd CLI11::CLI11)
install(TARGETS nfr RUNTIME DESTINATION bin)

if(NFR_AGENT_PORT_SOURCES)
  file(GLOB agent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/agent/*.cpp)
  set(shared_with_recorder ${NFR_PORT_SOURCES})
  list(FILTER shared_with_recorder INCLUDE REGEX "/(clock|cpu_abi|crash_protection|stack_copy|top_frame)\\.cpp$")
  add_library(nfr_agent SHARED ${agent_sources} ${NFR_AGENT_PORT_SOURCES} ${shared_with_recorder})
  target_include_directories(nfr_agent PRIVATE ${PROJECT_SOURCE_DIR}/src/share ${PROJECT_SOURCE_DIR}/src/os)
  # -O2 in every build, for the tail calls. A fortified longjmp makes system calls.
  target_compile_options(nfr_agent PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                           -fvisibility=hidden -fvisibility-inlines-hidden -U_FORTIFY_SOURCE)
  # Linked as C, so that libstdc++ cannot creep in, and bound at once: a signal handler cannot bind lazily.
  set_target_properties(nfr_agent PROPERTIES OUTPUT_NAME nfr LINKER_LANGUAGE C)
  set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
  target_link_options(nfr_agent PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,-Bsymbolic-functions,--as-needed)
  add_dependencies(nfr nfr_agent)
  install(TARGETS nfr_agent LIBRARY DESTINATION lib)
  install(FILES ${PROJECT_SOURCE_DIR}/src/share/include/nfr.h DESTINATION include)
endif()
