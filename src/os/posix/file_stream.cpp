#include "runtime/host/file_stream.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "runtime/file.hpp"

namespace nfr::os {

std::FILE* open_stream(const char* path, const char* mode) {
  const bool exclusive = std::string_view(mode).ends_with('x');
  const bool both_ways = mode[1] == '+';
  const int access = both_ways ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
  const int creation = mode[0] == 'r' ? 0 : O_CREAT | (exclusive ? O_EXCL : O_TRUNC);
  const int file = open(path, access | creation | O_CLOEXEC | O_NOCTTY, exclusive ? 0600 : 0666);
  if (file < 0) return nullptr;
  std::FILE* stream = fdopen(file, both_ways ? "r+" : mode);
  if (stream == nullptr) close(file);
  return stream;
}

bool seek_stream(std::FILE* stream, uint64_t offset) {
  return fseeko(stream, static_cast<off_t>(offset), SEEK_SET) == 0;
}

bool truncate_stream(std::FILE* stream, uint64_t size) {
  return ftruncate(fileno(stream), static_cast<off_t>(size)) == 0;
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool stream_has_room(std::FILE* stream, uint64_t size) {
  const int file = fileno(stream);
  struct stat status {};
  if (fstat(file, &status) != 0) return false;
  // A device that is always full refuses even an empty write.
  if (!S_ISREG(status.st_mode)) return !S_ISCHR(status.st_mode) || write(file, "", 0) == 0;

  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::cmp_less(limit.rlim_cur, size)) {
    errno = EFBIG;
    return false;
  }
  struct statvfs volume {};
  if (fstatvfs(file, &volume) != 0 || volume.f_blocks == 0) return true;
  errno = ENOSPC;
  return uint64_t{geteuid() == 0 ? volume.f_bfree : volume.f_bavail} * volume.f_frsize >= size;
}

bool means_out_of_room(int error_number) { return error_number == ENOSPC || error_number == EDQUOT; }

bool make_private_directory(const char* path) { return mkdir(path, 0700) == 0; }

bool is_private_directory(const char* path) {
  struct stat status {};
  return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

}  // namespace nfr::os
