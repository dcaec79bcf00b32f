#include "runtime/host/mapped_file.hpp"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "posix/descriptor.hpp"
#include "posix/system_records.hpp"
#include "runtime/file.hpp"
#include "runtime/ids.hpp"
#include "runtime/memory_reserve.hpp"

namespace nfr::os {
namespace {

// Reading past the end of a file that has shrunk raises SIGBUS. Copying a new build over a program does that.
void replace_missing_page(int, siginfo_t* info, void*) {
  const auto page_size = static_cast<Address>(getpagesize());
  auto* page = reinterpret_cast<void*>(reinterpret_cast<Address>(info->si_addr) & ~(page_size - 1));
  // The systems differ in which of the two they report.
  const bool is_missing = info->si_code == BUS_ADRERR || info->si_code == BUS_OBJERR;
  if (!is_missing ||
      mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
    signal(SIGBUS, SIG_DFL);
    raise(SIGBUS);
  }
}

bool survive_shrinking_files() {
  struct sigaction action {};
  action.sa_sigaction = replace_missing_page;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, nullptr) == 0;
}

class Mapping : public MappedFile {
 public:
  Mapping(void* start, size_t size) : start_(start), size_(size) {}
  Mapping(const Mapping&) = delete;
  ~Mapping() override {
    if (size_ > 0) munmap(start_, size_);
  }

  ByteSpan bytes() const override { return {static_cast<const uint8_t*>(start_), size_}; }
  void release_memory() const override { madvise(start_, size_, MADV_DONTNEED); }

 private:
  void* start_;
  size_t size_;
};

Status check_regular(const struct stat& status) {
  if (S_ISREG(status.st_mode)) return {};
  return Error{S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file"};
}

}  // namespace

Result<std::unique_ptr<MappedFile>> map_file(const std::string& path) {
  [[maybe_unused]] static const bool protected_once = survive_shrinking_files();
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return last_system_error();
  if (const Status regular = check_regular(status); !regular) return regular.error();
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file || fstat(file.get(), &status) != 0) return last_system_error();
  if (const Status regular = check_regular(status); !regular) return regular.error();

  const auto size = static_cast<size_t>(status.st_size);
  if (!may_map(size)) return Error{"there is no room to map it"};
  void* start = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return last_system_error();
  return std::make_unique<Mapping>(start, size);
}

Result<uint64_t> file_number(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return last_system_error();
  return static_cast<uint64_t>(status.st_ino);
}

Result<std::string> file_identity(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return last_system_error();
  const timespec modified = modification_time(status);
  const int64_t parts[] = {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino),
                           status.st_size, modified.tv_sec, modified.tv_nsec};
  return std::string(reinterpret_cast<const char*>(parts), sizeof parts);
}

}  // namespace nfr::os
