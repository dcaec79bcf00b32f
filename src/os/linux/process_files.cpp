#include "linux/process_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "linux/file_rights.hpp"
#include "linux/filtered_call.hpp"
#include "linux/procfs.hpp"
#include "posix/descriptor.hpp"
#include "posix/descriptor_room.hpp"
#include "runtime/shortage.hpp"

namespace nfr::os {
namespace {

// openat2, from Linux 5.6 on, with RESOLVE_NO_MAGICLINKS and RESOLVE_IN_ROOT. Not all headers have them.
int open_below(int root, const char* path) {
  constexpr long kOpenAt2 = 437;
  const uint64_t how[] = {O_PATH | O_CLOEXEC, 0, 0x02 | 0x10};
  return static_cast<int>(syscall(kOpenAt2, root, path, how, sizeof how));
}

// Where the kernel can see to it, no link or ".." leads out of `root`, nor through the recorder's own
// /proc/self.
Descriptor open_within(const Descriptor& root, const std::string& path) {
  static const bool has_openat2 =
      error_of([] { return static_cast<bool>(Descriptor(open_below(AT_FDCWD, "."))); }) == 0;
  return Descriptor(has_openat2 ? open_below(root.get(), path.c_str())
                                : openat(root.get(), ("./" + path).c_str(), O_PATH | O_CLOEXEC));
}

// True if that cannot be told.
bool is_same_file(const std::string& theirs, const char* ours) {
  struct stat first {};
  struct stat second {};
  return stat(theirs.c_str(), &first) != 0 || stat(ours, &second) != 0 ||
         (first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

// Null if the process sees the files as the recorder does.
std::shared_ptr<const Descriptor> open_other_root(ThreadId thread) {
  const std::string root = proc_path(thread, "root");
  if (is_same_file(root, kOwnRoot) && is_same_file(proc_path(thread, "ns/mnt"), "/proc/self/ns/mnt"))
    return nullptr;
  Descriptor directory(open(root.c_str(), O_PATH | O_CLOEXEC));
  if (!directory) note_shortage_of_error(errno);
  if (directory && !leaves_spare_descriptors(directory)) {
    note_shortage(Shortage::kDescriptors);
    directory = Descriptor();
  }
  return std::make_shared<Descriptor>(std::move(directory));
}

class LinuxProcessFiles : public ProcessFiles {
 public:
  LinuxProcessFiles(ProcessId process, FileRights rights, std::shared_ptr<const Descriptor> root,
                    bool is_gone)
      : ProcessFiles(process), rights_(std::move(rights)), root_(std::move(root)), is_gone_(is_gone) {}

  // What it has reported so far gains nothing if it runs a setuid program, or its id is used again.
  FileRights rights_after(const std::optional<FileRights>& present) const {
    return present && (rights_.user == 0 || present->user == rights_.user) ? *present : rights_;
  }
  const std::shared_ptr<const Descriptor>& root() const { return root_; }

  bool offer(const std::string& path, const Accept& accept) const override {
    // The process may have changed its root since it opened the file.
    if (!is_guarded_) return (root_ != nullptr && offer_readable(path, accept)) || accept(path);
    return root_ == nullptr && rights_.covers_own() ? accept(path) : offer_readable(path, accept);
  }

  // The first and the last also reach a deleted file, but the first needs privileges.
  bool offer_mapping(const CodeMapping& mapping, const Accept& accept) const override {
    const ThreadId thread = living_thread(process());
    return accept(proc_path(thread, fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end))) ||
           offer_if_mapped(mapping.path, mapping, accept) ||
           offer_if_mapped(proc_path(thread, "root") + mapping.path, mapping, accept) ||
           offer(mapping.path, accept) || accept(proc_path(thread, "exe"));
  }

  bool offer_module(const std::string& path, Address code, const Accept& accept) const override {
    if (offer(path, accept) || accept(proc_path(process(), "exe"))) return true;
    for (const CodeMapping& mapping : code_mappings(process()).value_or({})) {
      if (mapping.end > code) return offer_mapping(mapping, accept);
    }
    return false;
  }

  bool is_privileged() const override { return is_guarded_ && rights_.user == 0; }
  bool is_gone() const override { return is_gone_; }

 private:
  // `open` is not called if it would get further than the process.
  void open_as_process(const std::function<void()>& open) const {
    is_guarded_ && !rights_.covers_own() ? rights_.use_for(open) : open();
  }

  // Only a regular file is really opened, since that alone can make a device act, or a pipe block.
  bool offer_readable(const std::string& path, const Accept& accept) const {
    Descriptor file;
    const Descriptor own_root(root_ == nullptr ? open(kOwnRoot, O_PATH | O_CLOEXEC) : -1);
    open_as_process([&] {
      const Descriptor place = open_within(root_ != nullptr ? *root_ : own_root, path);
      if (!place) note_shortage_of_error(errno);
      if (struct stat status{}; place && fstat(place.get(), &status) == 0 && S_ISREG(status.st_mode)) {
        file = Descriptor(open(descriptor_path(place.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        if (!file) note_shortage_of_error(errno);
      }
    });
    return file && accept(descriptor_path(file.get()));
  }

  static bool offer_if_mapped(const std::string& path, const CodeMapping& mapping, const Accept& accept) {
    const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
    struct stat status {};
    return place && fstat(place.get(), &status) == 0 && status.st_dev == mapping.file_system &&
           status.st_ino == mapping.file_number && accept(descriptor_path(place.get()));
  }

  // Any other recorder has no right that the process lacks.
  bool is_guarded_ = geteuid() == 0 || FileRights::own().capabilities != 0;
  FileRights rights_;
  std::shared_ptr<const Descriptor> root_;
  bool is_gone_;
};

}  // namespace

std::shared_ptr<const ProcessFiles> files_of(ProcessId process, const ProcessFiles* earlier) {
  const ThreadId thread = living_thread(process);
  std::shared_ptr<const Descriptor> root = open_other_root(thread);
  // Read last: if the process is still alive, it was when its root was looked at.
  const std::string status = read_system_file(proc_path(thread, "status"));
  std::optional<FileRights> rights = FileRights::parse(status);
  const bool is_gone = status.find("\nVmSize:") == std::string::npos;
  const auto* known = dynamic_cast<const LinuxProcessFiles*>(earlier);
  if (known != nullptr) rights = known->rights_after(rights);
  if (known != nullptr && is_gone) root = known->root();
  return std::make_shared<LinuxProcessFiles>(process, rights.value_or(FileRights{}), std::move(root),
                                             is_gone);
}

std::shared_ptr<const ProcessFiles> files_of_peer(ProcessId process, int connection) {
  ucred peer{0, FileRights::kNoUser, FileRights::kNoUser};
  socklen_t size = sizeof peer;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  FileRights rights = peer.uid == 0 ? FileRights::own() : FileRights{peer.uid, peer.gid};
  return std::make_shared<LinuxProcessFiles>(process, std::move(rights), nullptr, false);
}

}  // namespace nfr::os
