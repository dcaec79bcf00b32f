// Walks a path for root one name at a time, and keeps the directory that it arrives in.

#include "runtime/host/held_path.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "linux/file_rights.hpp"
#include "linux/procfs.hpp"
#include "posix/descriptor.hpp"
#include "runtime/file.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

struct Node {
  Node(int directory, const std::string& name, int flags = O_NOFOLLOW)
      : file(openat(directory, name.c_str(), O_PATH | O_CLOEXEC | flags)) {
    if (file) fstat(file.get(), &status);
  }

  std::string route() const { return descriptor_path(file.get()); }
  HeldPath hold(const std::string& name = "") {
    return {name.empty() ? route() : route() + '/' + name, name.empty(),
            std::make_shared<Descriptor>(std::move(file))};
  }
  uint32_t file_system() const {
    struct statfs volume {};
    fstatfs(file.get(), &volume);
    return static_cast<uint32_t>(volume.f_type);
  }

  Descriptor file;
  struct stat status {};
};

// A user who has had a say in where the path leads.
struct Guide {
  uid_t user;
  gid_t group;
  std::string link;

  // `rights` are those of the last digit of a mode. An owner can give itself any.
  bool has(mode_t rights, const struct stat& file) const {
    return file.st_uid == user || (file.st_mode >> (file.st_gid == group ? 3 : 0) & rights) == rights;
  }
};

// In a user namespace the files of all users outside it, root's too, show one id that stands for nobody.
bool is_known_user(uid_t user) {
  const std::string map = read_system_file("/proc/self/uid_map");
  const std::vector<std::string_view> words = split(map, " \n");
  const auto number = [&](size_t at) { return parse_number<uint64_t>(words[at]).value_or(0); };
  for (size_t at = 0; at + 2 < words.size(); at += 3) {
    if (user - number(at) < number(at + 2)) return true;
  }
  return words.empty();
}

class PathWalk {
 public:
  PathWalk(const std::string& path, PathUse use) : use_(use) { turn_to(path); }

  Result<HeldPath> run() {
    for (;;) {
      const std::string name = std::move(names_.back());
      names_.pop_back();
      if (const Status allowed = require(S_IXOTH, directory_); !allowed) return allowed.error();
      Result<Node> node = open(name);
      if (!node) return node.error();
      if (S_ISLNK(node->status.st_mode) && (!names_.empty() || follows_last())) {
        if (++links_ > kMaxLinksFollowed) return Error{"Too many levels of symbolic links"};
        if (const Status noted = note_guide(*node, name); !noted) return noted.error();
        if (!follow(*node, name)) continue;
      }
      if (names_.empty()) return arrive(*node, name);
      if (!S_ISDIR(node->status.st_mode)) return Error{"Not a directory"};
      directory_ = std::move(*node);
    }
  }

 private:
  bool follows_last() const { return use_ == PathUse::kRead || use_ == PathUse::kWriteThroughLinks; }

  void turn_to(const std::string& path) {
    if (path.starts_with('/')) directory_ = Node(AT_FDCWD, kOwnRoot, 0);
    std::vector<std::string_view> names = split(path, "/");
    if (names.empty() || path.ends_with('/')) names.emplace_back(".");
    names_.insert(names_.end(), names.rbegin(), names.rend());
  }

  // The last name of a path to write may be missing.
  Result<Node> open(const std::string& name) const {
    Node node(directory_.file.get(), name);
    if (node.file || (errno == ENOENT && names_.empty() && use_ != PathUse::kRead)) return node;
    if (errno != ENOENT || use_ != PathUse::kMakeDirectory) return last_system_error();
    if (const Status allowed = require(S_IWOTH, directory_); !allowed) return allowed.error();
    int error = EPERM;
    const auto make = [&] {
      error = mkdir((directory_.route() + '/' + name).c_str(), 0777) == 0 ? 0 : errno;
    };
    // Behind a user's link it becomes that user's, or the same path would be refused from then on.
    guides_.empty() ? make() : FileRights{guides_[0].user, guides_[0].group}.use_for(make);
    errno = error;
    if (error != 0 && error != EEXIST) return last_system_error();
    node = Node(directory_.file.get(), name);
    return node.file ? Result<Node>(std::move(node)) : last_system_error();
  }

  Status note_guide(const Node& link, const std::string& name) {
    const bool is_in_proc = link.file_system() == PROC_SUPER_MAGIC;
    // Such a link skips all the directories on the way, and only its own user may follow it.
    for (const Guide& guide : guides_) {
      if (is_in_proc && guide.user != link.status.st_uid) return refusal(guide);
    }
    // The owner of a directory can give root's link another name.
    const struct stat& owned = link.status.st_uid != 0 ? link.status : directory_.status;
    if (owned.st_uid != 0 && is_known_user(owned.st_uid) && !(is_in_proc && name == "self"))
      guides_.push_back({owned.st_uid, owned.st_gid, name});
    return {};
  }

  // True if `link` is now what it leads to. Otherwise the names to come are.
  bool follow(Node& link, const std::string& name) {
    // The text of a link to a pipe, or to the root of a container, is no path.
    if (link.file_system() == PROC_SUPER_MAGIC) {
      if (Node target(directory_.file.get(), name, 0); target.file && !S_ISREG(target.status.st_mode)) {
        link = std::move(target);
        return true;
      }
    }
    turn_to(read_link("", link.file.get()));
    return false;
  }

  Result<HeldPath> arrive(Node& node, const std::string& name) {
    const mode_t mode = node.status.st_mode;
    const bool is_shared = (directory_.status.st_mode & S_ISVTX) != 0;
    if (use_ == PathUse::kRead || (follows_last() && node.file && !S_ISREG(mode))) {
      if (S_ISFIFO(mode) && is_shared && node.status.st_uid != 0)
        return Error{
            fmt::format("it is a pipe of user {} in a directory that all share", node.status.st_uid)};
      const Status allowed = require(use_ == PathUse::kRead ? S_IROTH : S_IWOTH, node);
      return allowed ? Result<HeldPath>(node.hold()) : allowed.error();
    }
    Status allowed = require(S_IWOTH, directory_);
    if (allowed && is_shared && node.file) allowed = require(S_IWOTH, node);
    return allowed ? Result<HeldPath>(directory_.hold(name)) : allowed.error();
  }

  Status require(mode_t rights, const Node& node) const {
    for (const Guide& guide : guides_) {
      if (!guide.has(rights, node.status)) return refusal(guide);
    }
    return {};
  }

  Error refusal(const Guide& guide) const {
    return {
        fmt::format("the symbolic link '{}' is user {}'s, and leads to where that user has no right to {}",
                    printable(guide.link), guide.user, use_ == PathUse::kRead ? "read" : "write")};
  }

  PathUse use_;
  Node directory_{AT_FDCWD, "."};
  // The next one is last.
  std::vector<std::string> names_;
  std::vector<Guide> guides_;
  int links_ = 0;
};

bool must_guard_paths() { return geteuid() == 0 && access("/proc/self/fd", F_OK) == 0; }

// These give a new file an owner of their own choosing: NFS, SMB 1 and 2, FAT, exFAT, FUSE and 9P.
bool chooses_owners(uint32_t file_system) {
  constexpr uint32_t kKinds[] = {0x6969, 0xff534d42, 0xfe534d42, 0x4d44, 0x2011bab0, 0x65735546, 0x01021997};
  return std::ranges::find(kKinds, file_system) != std::end(kKinds);
}

}  // namespace

Result<HeldPath> hold_path(const std::string& path, PathUse use) {
  return must_guard_paths() ? PathWalk(path, use).run() : take_path_as_it_is(path, use);
}

Result<HeldPath> hold_own_directory(const std::string& route) {
  if (!must_guard_paths()) return HeldPath{route};
  Node directory(AT_FDCWD, route, O_NOFOLLOW | O_DIRECTORY);
  if (!directory.file) return last_system_error();
  const bool is_own = directory.status.st_uid == 0 && (directory.status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  if (!is_own && !chooses_owners(directory.file_system())) return Error{"another user has replaced it"};
  return directory.hold();
}

}  // namespace nfr::os
