#include "runtime/host/file_stream.hpp"

#include <fcntl.h>
#include <io.h>

#include <cerrno>

#include "runtime/file.hpp"
#include "windows/ownership.hpp"

namespace nfr::os {
namespace {

// Always false.
bool set_errno_from_last_error() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH: errno = ENOENT; break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: errno = EEXIST; break;
    case ERROR_ACCESS_DENIED: errno = EACCES; break;
    case ERROR_SHARING_VIOLATION:
    case ERROR_USER_MAPPED_FILE: errno = EBUSY; break;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: errno = ENOSPC; break;
    case ERROR_WRITE_PROTECT: errno = EROFS; break;
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    case ERROR_INVALID_NAME: errno = EINVAL; break;
    default: errno = EIO;
  }
  return false;
}

HANDLE handle_of_stream(std::FILE* stream) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));
}

}  // namespace

// Not fopen, whose files can be neither renamed nor deleted while they are open.
std::FILE* open_stream(const char* path, const char* mode) {
  const std::string_view letters = mode;
  const bool is_new = letters.ends_with('x');
  const bool creates = letters.starts_with('w');
  const bool does_both = letters.find('+') != std::string_view::npos;
  const DWORD access = does_both ? GENERIC_READ | GENERIC_WRITE : creates ? GENERIC_WRITE : GENERIC_READ;
  const DWORD disposition = is_new ? CREATE_NEW : creates ? CREATE_ALWAYS : OPEN_EXISTING;
  OwnerOnly security;
  Handle file;
  if (security || !is_new) {
    file = Handle(
        CreateFileW(to_wide(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    is_new ? security.attributes() : nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr));
  }
  if (!file) {
    set_errno_from_last_error();
    return nullptr;
  }
  const int descriptor = _open_osfhandle(reinterpret_cast<intptr_t>(file.get()), _O_BINARY | _O_NOINHERIT);
  if (descriptor < 0) return nullptr;
  file.release();
  std::FILE* stream = _fdopen(descriptor, is_new ? "w+b" : mode);
  if (stream == nullptr) _close(descriptor);
  return stream;
}

bool seek_stream(std::FILE* stream, uint64_t offset) {
  return _fseeki64(stream, static_cast<int64_t>(offset), SEEK_SET) == 0;
}

bool truncate_stream(std::FILE* stream, uint64_t size) {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<int64_t>(size);
  return SetFileInformationByHandle(handle_of_stream(stream), FileEndOfFileInfo, &end, sizeof end) ||
         set_errno_from_last_error();
}

bool is_terminal(std::FILE* stream) { return _isatty(_fileno(stream)) != 0; }

bool stream_has_room(std::FILE* stream, uint64_t size) {
  std::wstring path(kMaxPathLength, L'\0');
  path.resize(GetFinalPathNameByHandleW(handle_of_stream(stream), path.data(), kMaxPathLength, 0));
  path.resize(path.rfind(L'\\') + 1);
  ULARGE_INTEGER available;
  if (path.empty() || !GetDiskFreeSpaceExW(path.c_str(), &available, nullptr, nullptr)) return true;
  if (available.QuadPart >= size) return true;
  errno = ENOSPC;
  return false;
}

bool means_out_of_room(int error_number) { return error_number == ENOSPC; }

bool make_private_directory(const char* path) {
  OwnerOnly security;
  return (security && CreateDirectoryW(to_wide(path).c_str(), security.attributes())) ||
         set_errno_from_last_error();
}

bool is_private_directory(const char* path) {
  const Handle directory = open_file(path, READ_CONTROL | FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
  BY_HANDLE_FILE_INFORMATION facts;
  return directory && GetFileInformationByHandle(directory.get(), &facts) &&
         (facts.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) ==
             FILE_ATTRIBUTE_DIRECTORY &&
         is_owned_by_this_user(directory);
}

}  // namespace nfr::os
