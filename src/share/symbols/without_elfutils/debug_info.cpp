#include "symbols/debug_info.hpp"

#include "symbols/debug_file.hpp"

namespace nfr {

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile&, const DebugPlaces&) { return nullptr; }

std::unique_ptr<os::MappedFile> find_debug_file(const ElfFile&, const std::string&, const DebugPlaces&) {
  return nullptr;
}

std::vector<uint8_t> inflate_section(const ElfFile&, const elf::Section&, size_t) { return {}; }

std::vector<uint8_t> read_mini_debug_info(const ElfFile&) { return {}; }

}  // namespace nfr
