#include "runtime/host/held_path.hpp"

namespace nfr::os {

Result<HeldPath> hold_path(const std::string& path, PathUse use) { return take_path_as_it_is(path, use); }
Result<HeldPath> hold_own_directory(const std::string& route) { return HeldPath{route}; }

}  // namespace nfr::os
