#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/host/mapped_file.hpp"
#include "symbols/debug_places.hpp"
#include "symbols/elf_file.hpp"

namespace nfr {

// The separate debug file of the module at `path`, found by build id or by .gnu_debuglink in
// `places` and beside the module. Null if there is none that belongs to this very build.
std::unique_ptr<os::MappedFile> find_debug_file(const ElfFile& module, const std::string& path,
                                                const DebugPlaces& places);

// The file of DWARF that several modules share, as .gnu_debugaltlink names it.
std::unique_ptr<os::MappedFile> find_shared_debug_file(ByteSpan build_id, const std::string& path,
                                                       const DebugPlaces& places);

// An ELF image with just the DWARF sections that lines and inlined calls need, uncompressed; empty if
// `file` has nothing compressed, is damaged, or is too large for `share`. libdw would inflate every section,
// at a third of the speed.
std::vector<uint8_t> inflate_debug_sections(const ElfFile& file, DebugShare& share);

// The content of a compressed section. Empty if it is damaged, or larger than `limit` or the memory allows.
std::vector<uint8_t> inflate_section(const ElfFile& file, const elf::Section& section, size_t limit);

// The file of symbols that Fedora and RHEL pack into a stripped binary. Empty if there is none.
std::vector<uint8_t> read_mini_debug_info(const ElfFile& file);

// What libdw allocates when it opens such a file by itself.
uint64_t size_of_compressed_sections_when_inflated(const ElfFile& file);

}  // namespace nfr
