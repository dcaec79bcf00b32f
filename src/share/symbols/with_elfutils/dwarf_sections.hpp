#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <vector>

#include "symbols/debug_budget.hpp"
#include "symbols/elf_file.hpp"
#include "utilities/result.hpp"

namespace nfr {

struct NamedSection {
  std::string name;
  ByteSpan bytes;
};

// The sections of a file that lines and inlined calls need, uncompressed. libdw would inflate every section,
// at a third of the speed. The file's bytes must outlive it.
class DwarfSections {
 public:
  // An error is out_of_memory if `share` has no room.
  static Result<DwarfSections> read(const ElfFile& file, DebugShare& share);

  const std::vector<NamedSection>& all() const { return sections_; }
  // Empty if it is absent.
  ByteSpan operator[](std::string_view name) const;

 private:
  std::vector<NamedSection> sections_;
  std::vector<uint8_t> inflated_;
};

// Gives libdw sections that lie anywhere in memory, which must outlive it. Since it learns of no path, it
// opens no file by itself, which it would do with the recorder's rights.
class DwarfHandle {
 public:
  // They have the word size and byte order of `file`.
  DwarfHandle(const ElfFile& file, const std::vector<NamedSection>& sections);
  DwarfHandle(const DwarfHandle&) = delete;
  ~DwarfHandle();

  // Null if libdw refuses them.
  Dwarf* get() const { return dwarf_; }

 private:
  std::string headers_;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

// Empty if it is absent.
std::string_view text_of(Dwarf_Die& die, unsigned name);

}  // namespace nfr
