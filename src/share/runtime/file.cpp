#include "runtime/file.hpp"

#include <cerrno>
#include <cstring>

#include "runtime/host/file_stream.hpp"
#include "runtime/shortage.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

Status status_of(bool succeeded) { return succeeded ? Status() : last_system_error(); }

}  // namespace

Error last_system_error() {
  os::note_shortage_of_error(errno);
  return Error{.message = std::strerror(errno), .out_of_room = os::means_out_of_room(errno)};
}

Result<File> File::adopt(std::FILE* stream) {
  if (stream == nullptr) return last_system_error();
  std::setvbuf(stream, nullptr, _IONBF, 0);
  File file;
  file.stream_.reset(stream);
  return file;
}

Result<File> File::create_private(const std::string& path) {
  return adopt(os::open_stream(path.c_str(), "w+bx"));
}

Result<File> File::open_to_read(const std::string& path) {
  return adopt(os::open_stream(path.c_str(), "rb"));
}

Result<File> File::open_to_write(const std::string& path) {
  return adopt(os::open_stream(path.c_str(), "wb"));
}

Result<File> File::open_to_update(const std::string& path) {
  return adopt(os::open_stream(path.c_str(), "r+b"));
}

Status File::write(std::string_view bytes) {
  return status_of(bytes.empty() ||
                   std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
}

Status File::write_at(uint64_t offset, std::string_view bytes) {
  return os::seek_stream(stream_.get(), offset) ? write(bytes) : last_system_error();
}

Result<std::string> File::read(size_t size) {
  std::string bytes(size, '\0');
  std::clearerr(stream_.get());
  bytes.resize(std::fread(bytes.data(), 1, size, stream_.get()));
  if (std::ferror(stream_.get()) != 0) return last_system_error();
  return bytes;
}

Result<std::string> File::read_at(uint64_t offset, size_t size) {
  return os::seek_stream(stream_.get(), offset) ? read(size) : last_system_error();
}

Status File::truncate(uint64_t size) { return status_of(os::truncate_stream(stream_.get(), size)); }

Status File::check_room(uint64_t size) { return status_of(os::stream_has_room(stream_.get(), size)); }

Status File::close() { return status_of(std::fclose(stream_.release()) == 0); }

Result<std::string> read_whole_file(const std::string& path, size_t limit) {
  Result<File> file = File::open_to_read(path);
  if (!file) return file.error();
  std::string content;
  for (size_t step = 4096; content.size() <= limit; step = content.size()) {
    Result<std::string> part = file->read(step);
    if (!part) return part;
    content += *part;
    if (part->size() < step && content.size() <= limit) return content;
  }
  return Error{"it is larger than " + format_size(limit)};
}

}  // namespace nfr
