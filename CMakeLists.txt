cmake_minimum_required(VERSION 3.22)
project(nfr VERSION 0.1.0 LANGUAGES C CXX)

# ./configure sets these.
set(NFR_OS linux CACHE STRING "The directory under src/os, or stub")
set(NFR_CPU x86_64 CACHE STRING "The directory under src/cpu, or stub")
set(NFR_SANITIZE "" CACHE STRING "Sanitizers for all but the agent, such as address,undefined")
option(NFR_WERROR "Treat warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/make/cmake)
include(GNUInstallDirs)
include(compiler)
include(dependencies)
include(port)
include(targets)

if(EXISTS ${PROJECT_SOURCE_DIR}/test/CMakeLists.txt)
  add_subdirectory(test EXCLUDE_FROM_ALL)
endif()
