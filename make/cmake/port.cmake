# Picks the platform's code by directory. Each file in src/share/runtime/defaults is built unless the port
# has a file of the same name; the most specific directory wins.

set(port_directories os_cpu/${NFR_OS}_${NFR_CPU} cpu/${NFR_CPU} os/${NFR_OS})
if(NFR_OS STREQUAL "linux")
  list(APPEND port_directories os/posix)
endif()

# Sets `result` to the .cpp files of `directories`, less those whose name an earlier directory has.
function(nfr_pick_sources result)
  set(names "")
  set(picked "")
  foreach(directory IN LISTS ARGN)
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${directory}/*.cpp)
    foreach(file IN LISTS files)
      cmake_path(GET file FILENAME name)
      if(NOT name IN_LIST names)
        list(APPEND names ${name})
        list(APPEND picked ${file})
      endif()
    endforeach()
  endforeach()
  set(${result} ${picked} PARENT_SCOPE)
endfunction()

nfr_pick_sources(NFR_PORT_SOURCES ${port_directories} share/runtime/defaults)

# Linux numbers its system calls differently on each CPU, so their names come from the target's headers.
set(NFR_PORT_GENERATED ${PROJECT_BINARY_DIR}/generated/port)
if(NFR_OS STREQUAL "linux")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -include sys/syscall.h -x c /dev/null
                  OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "define SYS_[a-z0-9_]+" calls "${macros}")
  list(TRANSFORM calls REPLACE "define SYS_(.+)" "{SYS_\\1, \"\\1\"},\n")
  list(JOIN calls "" calls)
  file(CONFIGURE OUTPUT ${NFR_PORT_GENERATED}/system_calls.inc CONTENT "${calls}")
endif()

# A port without an agent directory has no libnfr.
list(TRANSFORM port_directories APPEND /agent OUTPUT_VARIABLE agent_directories)
nfr_pick_sources(NFR_AGENT_PORT_SOURCES ${agent_directories})
