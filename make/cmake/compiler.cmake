# Flags and output directories for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELEASE "-O2")

# Laid out as an installed tree, so nfr finds its agent the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${NFR_WERROR}>:-Werror> ${NFR_FLAGS})
add_link_options(${NFR_FLAGS})

# Without --no-unity, a target is compiled as one file. So names in the anonymous namespaces of one namespace must differ.
function(nfr_allow_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${NFR_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(NFR_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # It takes every included file for a header, and would spend a tenth of its time collecting garbage.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage --param=ggc-min-heapsize=1048576)
  endif()
endfunction()

# What the recorder's code and its tests are built with.
add_library(nfr_options INTERFACE)
target_include_directories(nfr_options INTERFACE ${PROJECT_SOURCE_DIR}/src/share)
target_compile_definitions(nfr_options INTERFACE NFR_VERSION="${PROJECT_VERSION}" NFR_TARGET="${NFR_TARGET}"
                                                 _FILE_OFFSET_BITS=64)
if(NOT (CMAKE_BUILD_TYPE STREQUAL "Release" AND NFR_WERROR))
  # Checking the format strings is slow. The optimised build with --werror does it, as in CI.
  target_compile_definitions(nfr_options INTERFACE FMT_CONSTEVAL=)
endif()
if(NFR_SANITIZE)
  target_compile_options(nfr_options INTERFACE $<$<CONFIG:Release>:-O1> -fsanitize=${NFR_SANITIZE}
                                               -fno-sanitize-recover=all)
  target_link_options(nfr_options INTERFACE -fsanitize=${NFR_SANITIZE})
endif()
