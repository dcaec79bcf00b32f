# libnfr. A POSIX system has it unless the table says why not.

list(TRANSFORM NFR_PORT_DIRECTORIES APPEND /agent OUTPUT_VARIABLE agent_directories)
nfr_pick_sources(agent_port_sources ${agent_directories})
if(NOT agent_port_sources OR NFR_LACKS_AGENT)
  include(idle_library)
  return()
endif()

file(GLOB agent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/agent/*.cpp)
set(shared_with_recorder ${NFR_PORT_SOURCES})
list(FILTER shared_with_recorder INCLUDE REGEX "/(clock|cpu_abi|crash_protection|cycle_counter|stack_copy|top_frame)\\.cpp$")
add_library(nfr_agent SHARED ${agent_sources} ${agent_port_sources} ${shared_with_recorder})
target_include_directories(nfr_agent PRIVATE ${PROJECT_SOURCE_DIR}/src/share ${PROJECT_SOURCE_DIR}/src/os)
# -O2 in every build, for the tail calls. A fortified longjmp makes system calls.
target_compile_options(nfr_agent PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                         -fvisibility=hidden -fvisibility-inlines-hidden -U_FORTIFY_SOURCE)
# Stack probes would keep a handler from moving to the agent's stack. Clang has them only for some CPUs.
target_compile_options(nfr_agent PRIVATE -fno-stack-clash-protection
                                         $<$<CXX_COMPILER_ID:Clang>:-Wno-unused-command-line-argument>)
# Linked as C, so that libstdc++ cannot creep in, and bound at once: a signal handler cannot bind lazily.
set_target_properties(nfr_agent PROPERTIES OUTPUT_NAME nfr LINKER_LANGUAGE C)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_link_options(nfr_agent PRIVATE LINKER:-z,now,-z,nodelete,-z,defs)
if(NFR_USES_ZIG)
  # zig refuses the other two. It links only what is needed anyway, and the agent exports no data.
  target_link_options(nfr_agent PRIVATE LINKER:-Bsymbolic)
else()
  target_link_options(nfr_agent PRIVATE LINKER:-Bsymbolic-functions,--as-needed)
endif()
if(NFR_OS STREQUAL "linux" AND NOT "os/linux_musl" IN_LIST NFR_PORT_DIRECTORIES)
  include(agent_versions)
endif()
# For answer_to_plain_name().
set_target_properties(nfr_agent PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(nfr nfr_agent)
set(NFR_HAS_AGENT ON)
target_compile_definitions(nfr_options INTERFACE NFR_HAS_AGENT=true)
nfr_allow_unity(nfr_agent)
set(NFR_API_HEADER ${NFR_HEADERS}/nfr.h)
