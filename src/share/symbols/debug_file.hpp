#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/mapped_file.hpp"
#include "symbols/elf_file.hpp"

namespace nfr {

// The separate debug file of the module at `path`, found by build id or by .gnu_debuglink in
// `debug_directories` and beside the module. Null if there is none that belongs to this very build.
std::unique_ptr<os::MappedFile> find_debug_file(const ElfFile& module, const std::string& path,
                                                const std::vector<std::string>& debug_directories);

// An ELF image with just the DWARF sections that lines and inlined calls need, uncompressed; empty if
// `file` has nothing compressed or is damaged. libdw would inflate every section, at a third of the speed.
std::vector<uint8_t> inflate_debug_sections(const ElfFile& file);

}  // namespace nfr
