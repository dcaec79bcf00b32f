# libnfr for a build that has no agent. Programs that use nfr.h still compile and link, to nothing.

add_library(nfr_agent SHARED ${PROJECT_SOURCE_DIR}/src/share/agent/without_jfr/api.cpp)
target_include_directories(nfr_agent PRIVATE ${PROJECT_SOURCE_DIR}/src/share ${NFR_HEADERS})
set_target_properties(nfr_agent PROPERTIES OUTPUT_NAME nfr LINKER_LANGUAGE C)
target_compile_definitions(nfr_options INTERFACE NFR_HAS_AGENT=false NFR_HAS_HOOKS=false)
set(NFR_API_HEADER ${NFR_HEADERS}/without_jfr/nfr.h)
