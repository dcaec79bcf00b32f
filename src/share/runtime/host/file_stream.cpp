#include "runtime/host/file_stream.hpp"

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

bool is_terminal(std::FILE*) { return false; }

bool stream_has_room(std::FILE*, uint64_t) { return true; }

bool means_out_of_room(int error_number) { return error_number == ENOSPC; }

bool make_private_directory(const char* path) {
  std::error_code error;
  const bool made = std::filesystem::create_directory(path, error);
  if (made) std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  errno = error ? error.value() : EEXIST;
  return made;
}

bool is_private_directory(const char* path) {
  std::error_code ignored;
  return std::filesystem::is_directory(std::filesystem::symlink_status(path, ignored));
}

}  // namespace nfr::os
