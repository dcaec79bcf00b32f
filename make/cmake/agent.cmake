# libnfr. A POSIX system has it unless the table says why not.

list(TRANSFORM NFR_PORT_DIRECTORIES APPEND /agent OUTPUT_VARIABLE agent_directories)
nfr_pick_sources(agent_port_sources ${agent_directories})
if(NOT agent_port_sources OR NFR_LACKS_AGENT)
  include(idle_library)
  return()
endif()

file(GLOB agent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/agent/*.cpp)
file(GLOB_RECURSE interpreter_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/share/interpreters/*.cpp)
list(FILTER interpreter_sources EXCLUDE REGEX "_dialect\\.cpp$")
list(APPEND agent_sources ${interpreter_sources})
set(shared_with_recorder ${NFR_PORT_SOURCES})
list(FILTER shared_with_recorder INCLUDE REGEX "/(clock|cpu_abi|crash_protection|cycle_counter|frame_register|stack_copy|top_frame)\\.cpp$")

function(nfr_compile_as_agent target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/share ${PROJECT_SOURCE_DIR}/src/os)
  # -O2 in every build, for the tail calls. A fortified longjmp makes system calls.
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics
                                           -fvisibility=hidden -fvisibility-inlines-hidden -U_FORTIFY_SOURCE)
  # Stack probes would keep a handler from moving to the agent's stack. Clang has them only for some CPUs.
  target_compile_options(${target} PRIVATE -fno-stack-clash-protection
                                           $<$<CXX_COMPILER_ID:Clang>:-Wno-unused-command-line-argument>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  nfr_allow_unity(${target})
endfunction()

# There are two builds, which differ only in `variant`: the directory hooks or without_hooks.
function(nfr_add_agent target variant)
  list(TRANSFORM agent_directories APPEND /${variant} OUTPUT_VARIABLE directories)
  nfr_pick_sources(port_sources ${directories})
  nfr_pick_sources(shared_sources share/agent/${variant})
  add_library(${target} SHARED $<TARGET_OBJECTS:nfr_agent_core> ${shared_sources} ${port_sources})
  nfr_compile_as_agent(${target})
  # Linked as C, so that libstdc++ cannot creep in, and bound at once: a signal handler cannot bind lazily.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME nfr LINKER_LANGUAGE C)
  target_link_options(${target} PRIVATE LINKER:-z,now,-z,nodelete,-z,defs)
  if(NFR_USES_ZIG)
    # zig refuses the other two. It links only what is needed anyway, and the agent exports no data.
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
  else()
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions,--as-needed)
  endif()
  if(has_glibc)
    nfr_version_agent(${target} ${variant})
  endif()
  # For answer_to_plain_name().
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
endfunction()

add_library(nfr_agent_core OBJECT ${agent_sources} ${agent_port_sources} ${shared_with_recorder})
nfr_compile_as_agent(nfr_agent_core)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
if(NFR_OS STREQUAL "linux" AND NOT "os/linux_musl" IN_LIST NFR_PORT_DIRECTORIES)
  set(has_glibc ON)
  include(agent_versions)
endif()
nfr_add_agent(nfr_agent without_hooks)

# The hooks know glibc's locks, and the 64-bit forms of its calls. Under the same name as the plain build, they also
# serve a program that is linked to that.
set(has_hooks false)
if(has_glibc AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT NFR_CPU STREQUAL "sparc64")
  set(has_hooks true)
  nfr_add_agent(nfr_hooked_agent hooks)
  target_compile_options(nfr_hooked_agent PRIVATE -fno-builtin -fsized-deallocation)
  set_target_properties(nfr_hooked_agent PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/nfr NO_SONAME ON)
  target_link_options(nfr_hooked_agent PRIVATE LINKER:-soname,libnfr.so.${NFR_ABI_VERSION})
  install(TARGETS nfr_hooked_agent LIBRARY DESTINATION lib/nfr)
  add_dependencies(nfr nfr_hooked_agent)
endif()
add_dependencies(nfr nfr_agent)
set(NFR_HAS_AGENT ON)
target_compile_definitions(nfr_options INTERFACE NFR_HAS_AGENT=true NFR_HAS_HOOKS=${has_hooks})
set(NFR_API_HEADER ${NFR_HEADERS}/nfr.h)
