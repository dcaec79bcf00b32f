#include "runtime/agent/event_memory_finder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "linux/procfs.hpp"
#include "posix/descriptor.hpp"
#include "runtime/file.hpp"
#include "runtime/memory_reserve.hpp"

namespace nfr::os {
namespace {

// What maps calls System V memory without a key. Its inode is its id.
constexpr std::string_view kPrivateSegment = "/SYSV00000000";

uint64_t ipc_namespace_of(const std::string& directory) {
  struct stat status {};
  return stat((directory + "ns/ipc").c_str(), &status) == 0 ? status.st_ino : 0;
}

// True segments are where the kernel keeps memory files. A file of their name could be shrunk under the
// recorder, or have the number of another user's segment.
uint64_t device_of_segments() {
  static const uint64_t device = [] {
    const Descriptor file(memfd_create("nfr", MFD_CLOEXEC));
    struct stat status {};
    return fstat(file.get(), &status) == 0 ? status.st_dev : 0;
  }();
  return device;
}

class SegmentMapping final : public SharedEventMemory {
 public:
  // Without an id it was mapped as a file.
  SegmentMapping(void* start, size_t size, std::optional<int> id) : start_(start), size_(size), id_(id) {
    // Stack bytes never reach a file.
    madvise(start, size, MADV_DONTDUMP);
  }
  SegmentMapping(const SegmentMapping&) = delete;
  ~SegmentMapping() override { id_ ? shmdt(start_) : munmap(start_, size_); }

  void* start() override { return start_; }
  bool is_abandoned() const override {
    shmid_ds status{};
    return id_ && shmctl(*id_, IPC_STAT, &status) == 0 && status.shm_nattch <= 1;
  }

 private:
  void* start_;
  size_t size_;
  std::optional<int> id_;
};

// For a container's, whose ids mean nothing here.
Result<std::unique_ptr<SharedEventMemory>> open_as_file(ProcessId process, const EventMemoryPlace& place) {
  const std::string path =
      proc_path(living_thread(process), fmt::format("map_files/{:x}-{:x}", place.start, place.end));
  const Descriptor handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!handle) return Error{"it is in another IPC namespace, which only root can reach into"};
  struct stat theirs {};
  const size_t size = place.end - place.start;
  if (fstat(handle.get(), &theirs) != 0 || theirs.st_dev != device_of_segments() ||
      !read_link(descriptor_path(handle.get())).starts_with(kPrivateSegment) ||
      static_cast<size_t>(theirs.st_size) + static_cast<size_t>(getpagesize()) <= size) {
    return Error{"it is no shared memory"};
  }
  const Descriptor file(open(descriptor_path(handle.get()).c_str(), O_RDWR | O_CLOEXEC));
  void* start = file ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0) : MAP_FAILED;
  if (start == MAP_FAILED) return last_system_error();
  return std::make_unique<SegmentMapping>(start, size, std::nullopt);
}

}  // namespace

std::optional<EventMemoryPlace> find_event_memory(ProcessId process, size_t size) {
  constexpr size_t kMaxPageSize = 64 << 10;
  const ThreadId thread = living_thread(process);
  const std::string maps = read_system_file(proc_path(thread, "maps"));
  if (maps.find(kPrivateSegment) == std::string::npos) return std::nullopt;
  for (const Region& region : parse_regions(maps)) {
    if (region.path.starts_with(kPrivateSegment) && region.device == device_of_segments() &&
        region.is_writable && region.file_offset == 0 && region.end - region.start - size < kMaxPageSize)
      return EventMemoryPlace{
          {ipc_namespace_of(proc_path(thread, "")), region.inode}, region.start, region.end};
  }
  return std::nullopt;
}

Result<std::unique_ptr<SharedEventMemory>> open_event_memory(ProcessId process,
                                                             const EventMemoryPlace& place) {
  if (!may_map(place.end - place.start)) return Error{"there is no room to map them"};
  if (place.identity.first != ipc_namespace_of("/proc/self/")) return open_as_file(process, place);
  const auto id = static_cast<int>(place.identity.second);
  const size_t size = place.end - place.start;
  void* start = shmat(id, nullptr, 0);
  if (start == MAP_FAILED) return last_system_error();
  auto mapping = std::make_unique<SegmentMapping>(start, size, id);
  shmid_ds status{};
  if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz + static_cast<size_t>(getpagesize()) <= size)
    return Error{"it has gone"};
  return mapping;
}

}  // namespace nfr::os
