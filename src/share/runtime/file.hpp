#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "utilities/result.hpp"

namespace nfr {

// An open file without a buffer: what write() accepted outlives the process.
// Errors carry the cause alone, since the caller knows the name that the user gave.
class File {
 public:
  // Fails if the path exists. Only the owner can read the file.
  static Result<File> create_private(const std::string& path);
  static Result<File> open_to_read(const std::string& path);
  static Result<File> open_to_write(const std::string& path);
  // To read and write a file that exists, leaving its content.
  static Result<File> open_to_update(const std::string& path);

  Status write(std::string_view bytes);
  Status write_at(uint64_t offset, std::string_view bytes);
  // Fewer than `size` bytes only at the end of the file.
  Result<std::string> read(size_t size);
  Result<std::string> read_at(uint64_t offset, size_t size);
  Status truncate(uint64_t size);
  // Fails if the device or file system is known to lack room for `size` bytes.
  Status check_room(uint64_t size);
  // Some file systems report a failed write only now.
  Status close();

 private:
  struct Closer {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  static Result<File> adopt(std::FILE* stream);

  std::unique_ptr<std::FILE, Closer> stream_;
};

// Also for files that do not know their size, such as pipes. Fails above `limit` bytes.
Result<std::string> read_whole_file(const std::string& path, size_t limit = SIZE_MAX);

// The system's words for errno.
Error last_system_error();

}  // namespace nfr
