#include "runtime/host/mapped_file.hpp"

#include <filesystem>

#include "runtime/file.hpp"

namespace nfr::os {

namespace {

class FileCopy : public MappedFile {
 public:
  explicit FileCopy(std::string content) : content_(std::move(content)) {}
  ByteSpan bytes() const override { return as_bytes(content_); }

 private:
  std::string content_;
};

}  // namespace

Result<std::unique_ptr<MappedFile>> map_file(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return Error{error ? error.message() : "it is not a regular file"};
  }
  Result<std::string> content = read_whole_file(path);
  if (!content) return content.error();
  return std::make_unique<FileCopy>(std::move(*content));
}

Result<uint64_t> file_number(const std::string&) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

Result<std::string> file_identity(const std::string& path) {
  std::error_code error;
  const auto changed = std::filesystem::last_write_time(path, error);
  if (error) return Error{error.message()};
  return path + '@' + std::to_string(changed.time_since_epoch().count());
}

}  // namespace nfr::os
