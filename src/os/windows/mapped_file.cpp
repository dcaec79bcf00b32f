#include "runtime/host/mapped_file.hpp"

#include <fmt/format.h>

#include "windows/system.hpp"

namespace nfr::os {
namespace {

// Windows lets nobody shrink a file that is mapped.
class FileView : public MappedFile {
 public:
  explicit FileView(ByteSpan bytes) : bytes_(bytes) {}
  FileView(const FileView&) = delete;
  ~FileView() override {
    if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
  }

  ByteSpan bytes() const override { return bytes_; }
  // Unlocking pages that are not locked takes them out of the working set.
  void release_memory() const override { VirtualUnlock(const_cast<uint8_t*>(bytes_.data()), bytes_.size()); }

 private:
  ByteSpan bytes_;
};

uint64_t from_halves(DWORD high, DWORD low) { return uint64_t{high} << 32 | low; }

Result<BY_HANDLE_FILE_INFORMATION> facts_of_regular_file(const Handle& file) {
  BY_HANDLE_FILE_INFORMATION facts;
  if (!file) return windows_error();
  if (GetFileType(file.get()) != FILE_TYPE_DISK || !GetFileInformationByHandle(file.get(), &facts) ||
      (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
    return Error{"it is not a regular file"};
  return facts;
}

}  // namespace

Result<std::unique_ptr<MappedFile>> map_file(const std::string& path) {
  // Even asking for the attributes of a pipe would connect to it.
  std::wstring full(kMaxPathLength, L'\0');
  GetFullPathNameW(to_wide(path).c_str(), kMaxPathLength, full.data(), nullptr);
  if (full.starts_with(LR"(\\.\)")) return Error{"it is not a regular file"};

  const Handle file = open_file(path, GENERIC_READ);
  const Result<BY_HANDLE_FILE_INFORMATION> facts = facts_of_regular_file(file);
  if (!facts) return facts.error();
  const uint64_t size = from_halves(facts->nFileSizeHigh, facts->nFileSizeLow);
  if (size == 0) return std::make_unique<FileView>(ByteSpan());
  const Handle mapping(CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, facts->nFileSizeHigh,
                                          facts->nFileSizeLow, nullptr));
  const void* view = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  if (view == nullptr) return windows_error();
  return std::make_unique<FileView>(ByteSpan(static_cast<const uint8_t*>(view), size));
}

Result<std::string> file_identity(const std::string& path) {
  const Result<BY_HANDLE_FILE_INFORMATION> facts = facts_of_regular_file(open_file(path, 0));
  if (!facts) return facts.error();
  return fmt::format(
      "{}:{}:{}:{}", facts->dwVolumeSerialNumber, from_halves(facts->nFileIndexHigh, facts->nFileIndexLow),
      from_halves(facts->nFileSizeHigh, facts->nFileSizeLow),
      from_halves(facts->ftLastWriteTime.dwHighDateTime, facts->ftLastWriteTime.dwLowDateTime));
}

Result<uint64_t> file_number(const std::string& path) {
  const Result<BY_HANDLE_FILE_INFORMATION> facts = facts_of_regular_file(open_file(path, 0));
  if (!facts) return facts.error();
  return from_halves(facts->nFileIndexHigh, facts->nFileIndexLow);
}

}  // namespace nfr::os
