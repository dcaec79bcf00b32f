# The installed tree. No file in it names the prefix, so it can be moved.

set(templates ${PROJECT_SOURCE_DIR}/make/install)
set(staged ${PROJECT_BINARY_DIR}/generated/install)
file(MAKE_DIRECTORY ${staged})

# lib`name`, which CMake's users know as nfr::`exported`.
function(nfr_install_library target name exported description)
  set_target_properties(${target} PROPERTIES SOVERSION ${NFR_ABI_VERSION} EXPORT_NAME ${exported})
  install(TARGETS ${target} EXPORT nfr LIBRARY DESTINATION lib RUNTIME DESTINATION bin ARCHIVE DESTINATION lib
          INCLUDES DESTINATION include)
  configure_file(${templates}/library.pc.in ${staged}/${name}.pc @ONLY)
  install(FILES ${staged}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

install(TARGETS nfr RUNTIME DESTINATION bin)
nfr_install_library(nfr_agent nfr nfr "Application events and start-up flags of the nfr flight recorder")
install(FILES ${NFR_API_HEADER} ${NFR_HEADERS}/nfr_types.h ${NFR_HEADERS}/nfr.hpp DESTINATION include)
if(TARGET nfr_warmup)
  nfr_install_library(nfr_warmup nfr_warmup warmup "Warming a service up by replaying its requests")
  install(FILES ${NFR_HEADERS}/nfr_warmup.h DESTINATION include)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${staged}/nfr-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT nfr NAMESPACE nfr:: FILE nfr-targets.cmake DESTINATION lib/cmake/nfr)
install(FILES ${templates}/nfr-config.cmake ${staged}/nfr-config-version.cmake DESTINATION lib/cmake/nfr)

set(man_page_generator ${PROJECT_SOURCE_DIR}/make/tools/generate_man_page.py)
if(NOT CMAKE_CROSSCOMPILING)
  set(runnable_nfr $<TARGET_FILE:nfr>)
endif()
add_custom_command(OUTPUT ${staged}/nfr.1 DEPENDS nfr ${templates}/nfr.1.in ${man_page_generator}
                   COMMAND Python3::Interpreter ${man_page_generator} ${templates}/nfr.1.in ${staged}/nfr.1
                           ${PROJECT_VERSION} ${runnable_nfr})
add_custom_target(nfr_man_page ALL DEPENDS ${staged}/nfr.1)
install(FILES ${staged}/nfr.1 DESTINATION share/man/man1)
install(FILES ${templates}/nfr.bash RENAME nfr DESTINATION share/bash-completion/completions)
install(FILES ${templates}/_nfr DESTINATION share/zsh/site-functions)
if(jfr IN_LIST NFR_FEATURES_ON AND NFR_OS STREQUAL "linux")
  install(FILES ${templates}/nfr.service DESTINATION lib/systemd/system)
endif()
install(FILES README.md LICENSE DESTINATION share/doc/nfr)
install(DIRECTORY doc DESTINATION share/doc/nfr PATTERN __pycache__ EXCLUDE)

# `make package`. dpkg-shlibdeps finds the dependencies in what was linked.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The nfr project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "flight recorder for native programs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Profiles C, C++ and Rust programs, for one run or always, and writes the files\nof the JDK's Flight Recorder. With libnfr and its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdebuginfod1, libcurl4, libmicrohttpd12")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libc6-dbg")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${templates}/debian_layout.cmake)
include(CPack)
