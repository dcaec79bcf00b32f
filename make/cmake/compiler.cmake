# Flags and output directories for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_FLAGS_RELEASE "-O2")

# Laid out as an installed tree, so nfr finds its agent the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${NFR_WERROR}>:-Werror>)

# What the recorder's code and its tests are built with.
add_library(nfr_options INTERFACE)
target_include_directories(nfr_options INTERFACE ${PROJECT_SOURCE_DIR}/src/share)
target_compile_definitions(nfr_options INTERFACE NFR_VERSION="${PROJECT_VERSION}" _FILE_OFFSET_BITS=64)
if(NFR_SANITIZE)
  target_compile_options(nfr_options INTERFACE -O1 -fsanitize=${NFR_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(nfr_options INTERFACE -fsanitize=${NFR_SANITIZE})
endif()
