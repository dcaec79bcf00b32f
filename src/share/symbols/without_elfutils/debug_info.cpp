#include "symbols/debug_info.hpp"

#include "symbols/debuginfod.hpp"

namespace nfr {

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile&, const FileOrigin&, const std::string&,
                                           const DebugPlaces&) {
  return nullptr;
}

DebugFile find_debug_file(const ElfFile&, const std::string&, const DebugPlaces&) { return {}; }

DebugFile find_debug_file(ByteSpan, const std::string&, const DebugPlaces&) { return {}; }

std::vector<uint8_t> inflate_section(const ElfFile&, const elf::Section&, size_t) { return {}; }

Result<std::vector<uint8_t>> read_mini_debug_info(const ElfFile&) { return {}; }

Result<std::shared_ptr<DebugLocator>> open_debuginfod(DownloadWatcher&) {
  return Error{"this build of nfr lacks the feature elfutils"};
}

}  // namespace nfr
