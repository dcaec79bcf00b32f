#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/host/mapped_file.hpp"
#include "symbols/debug_places.hpp"
#include "symbols/elf_file.hpp"

namespace nfr {

// Where a file was found, which is where the files that it names are looked for.
struct FileOrigin {
  std::string path;
  // The path is the recorded process's, and so is opened through its ProcessFiles.
  bool is_of_process = true;
};

struct DebugFile {
  FileOrigin origin;
  std::unique_ptr<os::MappedFile> mapping;

  explicit operator bool() const { return mapping != nullptr; }
  ByteSpan bytes() const { return mapping ? mapping->bytes() : ByteSpan(); }
};

// The separate debug file of the module at `path`, found by build id or by .gnu_debuglink in `places` and
// beside the module. If none belongs to this very build, those that were refused are reported.
DebugFile find_debug_file(const ElfFile& module, const std::string& path, const DebugPlaces& places);
// Likewise, without the module's file.
DebugFile find_debug_file(ByteSpan build_id, const std::string& path, const DebugPlaces& places);

// The content of a compressed section. Empty if it is damaged, or larger than `limit` or the memory allows.
std::vector<uint8_t> inflate_section(const ElfFile& file, const elf::Section& section, size_t limit);

// The file of symbols that Fedora and RHEL pack into a stripped binary. Empty if there is none.
Result<std::vector<uint8_t>> read_mini_debug_info(const ElfFile& file);

}  // namespace nfr
