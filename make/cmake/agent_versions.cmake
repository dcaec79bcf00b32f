# The versions of glibc's symbols that libnfr's wrappers answer to; see src/os/linux/agent/libc_variant.cpp.
# A wrapper without a version answers to all.

# The CPUs whose glibc is older than the present posix_spawn.
set(first_spawn_x86_64 GLIBC_2.2.5)
set(first_spawn_x86 GLIBC_2.2)
set(first_spawn_s390x GLIBC_2.2)
set(first_spawn_sparc64 GLIBC_2.2)
set(first_spawn_arm GLIBC_2.4)

set(versions "GLIBC_2.34 { local: versioned_*; };\nGLIBC_2.35 {};\nGLIBC_2.39 {};\n")
if(DEFINED first_spawn_${NFR_CPU})
  # A reference without a version gets the first one here.
  string(PREPEND versions "GLIBC_2.15 { global: posix_spawn; posix_spawnp; };\n${first_spawn_${NFR_CPU}} {};\n")
  target_compile_definitions(nfr_agent PRIVATE NFR_FIRST_SPAWN_VERSION="${first_spawn_${NFR_CPU}}")
endif()
set(script ${PROJECT_BINARY_DIR}/generated/agent_versions.map)
file(CONFIGURE OUTPUT ${script} CONTENT "${versions}")
target_link_options(nfr_agent PRIVATE LINKER:--version-script=${script})
set_property(TARGET nfr_agent APPEND PROPERTY LINK_DEPENDS ${script})
