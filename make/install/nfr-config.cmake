# find_package(nfr) gives the targets nfr::nfr and, on Linux, nfr::warmup.
include(${CMAKE_CURRENT_LIST_DIR}/nfr-targets.cmake)
