#pragma once

#include <memory>
#include <string>

#include "utilities/result.hpp"

namespace nfr::os {

// A path that the administrator has named may lead through directories of a recorded program's user, who can
// put a link there at any time. The stub, and the recorder of any other user, take paths as they are.
struct HeldPath {
  // To be used in place of the path, for as long as this lives. No user can make it lead elsewhere.
  std::string route;
  // Whether a link at its end may be followed.
  bool may_follow = false;
  std::shared_ptr<const void> handle;
};

inline constexpr int kMaxLinksFollowed = 40;

enum class PathUse {
  kRead,
  // A link at the end is left as it is.
  kWrite,
  kWriteThroughLinks,
  // As write, and the directories on the way are made.
  kMakeDirectory,
};

// Fails if a user's link on the way leads to where that user could not do the same.
Result<HeldPath> hold_path(const std::string& path, PathUse use);
// For a directory that has just been made at a route. Fails if another user's has taken its place.
Result<HeldPath> hold_own_directory(const std::string& route);

// What hold_path does where there is nothing to guard.
Result<HeldPath> take_path_as_it_is(const std::string& path, PathUse use);

}  // namespace nfr::os
