# The layers of make/layers.txt as libraries, and the nfr program.
#
# Most of the compiler's time goes to the standard library's templates, once for each file. So the layers are put into
# a few bundles, each of which is compiled as one file. With --no-unity, each layer is a library of separate files.

# Unoptimised, all that lies above the port is one bundle. But a sanitized build needs only some of them, and for
# Windows one file has too many sections for GNU's tools.
if(NFR_UNITY AND NOT CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT NFR_SANITIZE
   AND NOT (WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  set(NFR_HAS_ONE_BUNDLE ON)
endif()

# The agent and the reader get -O2. The commands' code never runs for each sample or event. For the rest, -O2 takes
# a third longer to compile and is no faster: their time goes to the reader, to libraries and to system calls.
set(NFR_OPTIMIZATION_OF_commands -Og)
set(NFR_OPTIMIZATION_OF_reports -O1)
set(NFR_OPTIMIZATION_OF_port -O1)
set(NFR_OPTIMIZATION_OF_sampling -O1)

set(layers_file ${PROJECT_SOURCE_DIR}/make/layers.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${layers_file})

# The library is nfr_ and the last part of the layer's name. It links the layers below that this build has.
# IN names its bundle, WITH subdirectories, BELOW further layers, and USES the libraries of others.
function(nfr_library layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "IN" "WITH;BELOW;USES;SOURCES")
  cmake_path(GET layer FILENAME name)
  set(library nfr_${name})
  if(NFR_UNITY AND arg_IN)
    set(library nfr_bundle_${arg_IN})
    if(NFR_HAS_ONE_BUNDLE AND NOT arg_IN STREQUAL "port")
      set(library nfr_bundle)
    endif()
  endif()
  if(NOT TARGET ${library})
    add_library(${library} STATIC)
    nfr_allow_unity(${library})
  endif()
  if(NOT TARGET nfr_${name})
    add_library(nfr_${name} ALIAS ${library})
  endif()

  file(STRINGS ${layers_file} row REGEX "^${layer}:")
  string(REGEX MATCHALL " [^ ]+" below "${row}")
  list(TRANSFORM below REPLACE "^ (.*/)?" "nfr_")
  foreach(other IN LISTS below arg_BELOW)
    if(TARGET ${other})
      get_target_property(other ${other} NAME)
      list(APPEND arg_USES ${other})
    endif()
  endforeach()
  list(REMOVE_ITEM arg_USES ${library})
  target_link_libraries(${library} PUBLIC nfr_options ${arg_USES})

  list(TRANSFORM arg_WITH PREPEND share/${layer}/)
  nfr_pick_sources(sources share/${layer} ${arg_WITH})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  target_sources(${library} PRIVATE ${sources} ${arg_SOURCES})

  # libnfr_warmup has these in it.
  if(NFR_OS STREQUAL "linux" AND NOT NFR_HAS_ONE_BUNDLE AND name MATCHES "utilities|consumer|metadata")
    target_compile_options(${library} PRIVATE -fPIC -fvisibility=hidden)
  endif()
  if(NFR_OPTIMIZATION_OF_${arg_IN})
    target_compile_options(${library} PRIVATE $<$<CONFIG:Release>:${NFR_OPTIMIZATION_OF_${arg_IN}}>)
  endif()
endfunction()

add_executable(nfr ${PROJECT_SOURCE_DIR}/src/share/cli/main.cpp)

nfr_library(utilities)
nfr_library(runtime IN port SOURCES ${NFR_PORT_SOURCES} USES nfr_uses_capstone Threads::Threads ${CMAKE_DL_LIBS}
            ${NFR_LIBRARIES})
get_target_property(port nfr_runtime NAME)
target_include_directories(${port} PRIVATE ${PROJECT_SOURCE_DIR}/src/os ${PROJECT_SOURCE_DIR}/src/cpu
                           ${NFR_PORT_GENERATED})
nfr_library(jfr/consumer IN files USES nfr_uses_zlib Threads::Threads)
nfr_library(analysis IN reports)
nfr_library(report IN reports WITH diff export latency page print view SOURCES ${NFR_PAGE_ASSETS} USES nfr_uses_zlib)

target_link_libraries(nfr PRIVATE nfr_cli)
if(NOT jfr IN_LIST NFR_FEATURES_ON)
  nfr_library(cli IN commands BELOW nfr_report nfr_runtime)
  return()
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
set(schema ${PROJECT_SOURCE_DIR}/src/share/jfr/metadata/metadata.xml)
set(generator ${PROJECT_SOURCE_DIR}/make/tools/generate_events.py)
set(generated_sources ${generated}/jfr/metadata/events.hpp ${generated}/jfr/metadata/events.cpp)
add_custom_command(OUTPUT ${generated_sources} DEPENDS ${schema} ${generator}
                   COMMAND Python3::Interpreter ${generator} ${schema} ${generated}/jfr/metadata)

nfr_library(interpreters IN sampling WITH python ruby)
nfr_library(transport IN sampling)
nfr_library(symbols IN sampling USES nfr_uses_elfutils nfr_uses_libiberty)
nfr_library(unwind IN sampling USES nfr_uses_libunwind)
nfr_library(jfr/metadata IN files SOURCES ${generated_sources})
target_include_directories(nfr_options INTERFACE ${generated})
add_custom_target(nfr_generated DEPENDS ${generated_sources})
nfr_library(jfr/recorder IN sampling USES nfr_uses_pugixml)
nfr_library(report/annotate IN commands USES nfr_uses_capstone)
if(push IN_LIST NFR_FEATURES_ON)
  nfr_library(report/push IN reports)
endif()
nfr_library(jfr/dcmd IN commands)
nfr_library(jfr/process IN sampling)
nfr_library(jfr/stacks IN sampling)
nfr_library(jfr/sources IN sampling WITH events hooks)
nfr_library(jfr/symbolize IN sampling)
nfr_library(jfr/periodic IN commands)
nfr_library(jfr/service IN commands WITH modes outlets USES nfr_uses_push nfr_uses_pull)
nfr_library(watch IN commands)
nfr_library(doctor IN commands)
nfr_library(cli IN commands)
