# The system's libraries. ./configure names the packages that are missing before CMake gets here.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(tsl-robin-map REQUIRED)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(libunwind REQUIRED IMPORTED_TARGET libunwind-generic)
find_library(NFR_LIBIBERTY iberty REQUIRED)

# libunwind.so also exports the C++ exception unwinder, and must not come before the compiler's own.
target_link_options(nfr_options INTERFACE LINKER:--push-state,--no-as-needed,-lgcc_s,--pop-state)
