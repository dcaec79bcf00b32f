#include "linux/file_rights.hpp"

#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "linux/filtered_call.hpp"
#include "linux/procfs.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

#ifdef SYS_setgroups32
constexpr long kSetGroups = SYS_setgroups32;
#else
constexpr long kSetGroups = SYS_setgroups;
#endif

uint64_t effective_capabilities(std::string_view status) {
  return parse_number<uint64_t>(trim(value_of_line(status, "CapEff").value_or("")), 16).value_or(0);
}

bool set_effective_capabilities(uint64_t wanted) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct halves[2] = {};
  if (syscall(SYS_capget, &header, halves) != 0) return false;
  halves[0].effective = halves[0].permitted & static_cast<uint32_t>(wanted);
  halves[1].effective = halves[1].permitted & static_cast<uint32_t>(wanted >> 32);
  return syscall(SYS_capset, &header, halves) == 0;
}

// The C library's setgroups would change every thread. The other two report no failure, but tell the value.
bool become(const FileRights& from, const FileRights& to) {
  if (from.groups != to.groups && syscall(kSetGroups, to.groups.size(), to.groups.data()) != 0) return false;
  setfsgid(to.group);
  setfsuid(to.user);
  return static_cast<uint32_t>(setfsgid(-1)) == to.group && static_cast<uint32_t>(setfsuid(-1)) == to.user &&
         set_effective_capabilities(to.capabilities);
}

bool try_with(const FileRights& rights, const std::function<void()>& work) {
  const FileRights& own = FileRights::own();
  const int dumpable = prctl(PR_GET_DUMPABLE);
  const bool has_changed = become(own, rights);
  if (has_changed) work();
  set_effective_capabilities(own.capabilities);
  become(rights, own);
  prctl(PR_SET_DUMPABLE, dumpable);
  return has_changed;
}

}  // namespace

std::optional<FileRights> FileRights::parse(std::string_view status) {
  const auto numbers = [&](std::string_view key) {
    std::vector<uint32_t> found;
    for (const std::string_view word : split(value_of_line(status, key).value_or(""), " \t"))
      found.push_back(parse_number<uint32_t>(word).value_or(kNoUser));
    return found;
  };
  // The last of the four ids is the one for files.
  const std::vector<uint32_t> users = numbers("Uid");
  const std::vector<uint32_t> groups = numbers("Gid");
  if (users.empty() || groups.empty()) return std::nullopt;
  // Those of another user may be good only within a namespace of its own.
  return FileRights{users.back(), groups.back(), numbers("Groups"),
                    users.back() == 0 ? effective_capabilities(status) : 0};
}

const FileRights& FileRights::own() {
  static const FileRights rights = [] {
    const std::string status = read_system_file("/proc/self/status");
    FileRights found = parse(status).value_or(FileRights{0, 0});
    found.capabilities = effective_capabilities(status);
    return found;
  }();
  return rights;
}

bool FileRights::covers_own() const {
  constexpr uint64_t kOpensAnyFile = 1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH;
  return user == own().user &&
         ((capabilities & kOpensAnyFile) != 0 || (own().capabilities & kOpensAnyFile) == 0);
}

void FileRights::use_for(const std::function<void()>& work) const {
  static const bool is_allowed =
      !has_seccomp_filter() || error_of([] { return try_with({.groups = {kNoUser}}, [] {}); }) == 0;
  if (is_allowed) try_with(*this, work);
}

}  // namespace nfr::os
