#include <filesystem>

#include "runtime/host/held_path.hpp"

namespace nfr::os {

Result<HeldPath> take_path_as_it_is(const std::string& path, PathUse use) {
  std::error_code error;
  if (use == PathUse::kMakeDirectory)
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
  if (error) return Error{error.message()};
  return HeldPath{path, use == PathUse::kRead || use == PathUse::kWriteThroughLinks};
}

}  // namespace nfr::os
