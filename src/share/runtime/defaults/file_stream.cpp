#include <cerrno>
#include <climits>
#include <filesystem>

#include "runtime/file.hpp"

namespace nfr::os {

std::FILE* open_stream(const char* path, const char* mode) {
  std::FILE* stream = std::fopen(path, mode);
  if (stream != nullptr && std::string_view(mode).ends_with('x')) {
    using std::filesystem::perms;
    std::error_code ignored;
    std::filesystem::permissions(path, perms::owner_read | perms::owner_write, ignored);
  }
  return stream;
}

bool seek_stream(std::FILE* stream, uint64_t offset) {
  errno = EOVERFLOW;
  return offset <= LONG_MAX && std::fseek(stream, static_cast<long>(offset), SEEK_SET) == 0;
}

bool truncate_stream(std::FILE*, uint64_t) {
  errno = ENOSYS;
  return false;
}

bool stream_has_room(std::FILE*, uint64_t) { return true; }

}  // namespace nfr::os
