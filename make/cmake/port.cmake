# Picks code by directory, for the platform and for the features alike.

# Sets `result` to the .cpp files of `directories`, less those whose name an earlier directory has. Before each
# directory come its with_FEATURE and without_FEATURE, as the features are on or off.
function(nfr_pick_sources result)
  list(TRANSFORM NFR_FEATURES_ON PREPEND with_ OUTPUT_VARIABLE variants)
  list(TRANSFORM NFR_FEATURES_OFF PREPEND without_ OUTPUT_VARIABLE others)
  set(names "")
  set(picked "")
  foreach(directory IN LISTS ARGN)
    foreach(variant IN LISTS variants others ITEMS .)
      cmake_path(SET place NORMALIZE ${PROJECT_SOURCE_DIR}/src/${directory}/${variant}/)
      if(NOT IS_DIRECTORY ${place})
        continue()
      endif()
      file(GLOB files CONFIGURE_DEPENDS ${place}*.cpp)
      foreach(file IN LISTS files)
        cmake_path(GET file FILENAME name)
        if(NOT name IN_LIST names)
          list(APPEND names ${name})
          list(APPEND picked ${file})
        endif()
      endforeach()
    endforeach()
  endforeach()
  set(${result} ${picked} PARENT_SCOPE)
endfunction()

# Each stub is built unless the port has a file of the same name.
set(stub_directories cpu machine process host agent)
list(TRANSFORM stub_directories PREPEND share/runtime/)
nfr_pick_sources(NFR_PORT_SOURCES ${NFR_PORT_DIRECTORIES} ${stub_directories})

# Linux numbers its system calls differently on each CPU, so their names come from the target's headers.
set(NFR_PORT_GENERATED ${PROJECT_BINARY_DIR}/generated/port)
if(NFR_OS STREQUAL "linux")
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${NFR_FLAGS} -dM -E -include sys/syscall.h -x c /dev/null
                  OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "define SYS_[a-z0-9_]+" calls "${macros}")
  list(TRANSFORM calls REPLACE "define SYS_(.+)" "{SYS_\\1, \"\\1\"},\n")
  list(JOIN calls "" calls)
  file(CONFIGURE OUTPUT ${NFR_PORT_GENERATED}/system_calls.inc CONTENT "${calls}")
endif()
