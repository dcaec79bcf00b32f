#pragma once

#include <string>

namespace nfr {

// The package with the debug files for `path`, as NAME=VERSION. Empty unless dpkg has installed that very
// build on this machine. It reads the lists of all packages.
std::string debian_debug_package(const std::string& path, const std::string& build_id,
                                 const std::string& database = "/var/lib/dpkg");

}  // namespace nfr
