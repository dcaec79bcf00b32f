# The versions of glibc's symbols that libnfr's wrappers answer to; see src/os/linux/agent/libc_variant.cpp.
# A wrapper without a version answers to all.

# The CPUs whose glibc is older than the present posix_spawn.
set(first_spawn_x86_64 GLIBC_2.2.5)
set(first_spawn_x86 GLIBC_2.2)
set(first_spawn_s390x GLIBC_2.2)
set(first_spawn_sparc64 GLIBC_2.2)
set(first_spawn_arm GLIBC_2.4)

if(DEFINED first_spawn_${NFR_CPU})
  target_compile_definitions(nfr_agent_core PRIVATE NFR_FIRST_SPAWN_VERSION="${first_spawn_${NFR_CPU}}")
endif()

function(nfr_version_agent target variant)
  set(versions "GLIBC_2.34 { local: versioned_*; };\nGLIBC_2.35 {};\nGLIBC_2.39 {};\n")
  if(variant STREQUAL "hooks")
    set(vectors_with_flags GLIBC_2.26)
    if(NFR_CPU STREQUAL "riscv64")
      set(vectors_with_flags GLIBC_2.27)
    endif()
    target_compile_definitions(${target} PRIVATE NFR_VECTORS_WITH_FLAGS_VERSION="${vectors_with_flags}")
    string(APPEND versions "${vectors_with_flags} {};\nGLIBC_2.30 {};\n")
    # These CPUs' glibc is also older than the present condition variables.
    if(DEFINED first_spawn_${NFR_CPU})
      string(APPEND versions "GLIBC_2.3.2 { global: pthread_cond_wait; pthread_cond_timedwait; };\n")
    endif()
  endif()
  if(DEFINED first_spawn_${NFR_CPU})
    # A reference without a version gets the first one here.
    string(PREPEND versions "GLIBC_2.15 { global: posix_spawn; posix_spawnp; };\n${first_spawn_${NFR_CPU}} {};\n")
  endif()
  set(script ${PROJECT_BINARY_DIR}/generated/${target}_versions.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${versions}")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
