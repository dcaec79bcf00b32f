#pragma once

#include <elfutils/libdw.h>

#include <optional>

#include "runtime/host/mapped_file.hpp"
#include "symbols/debug_places.hpp"
#include "symbols/elf_file.hpp"

namespace nfr {

// A file's DWARF, opened for libdw. That would open any further file that the DWARF names, a pipe too, with
// the recorder's rights. So those are reached through this class.
class DwarfImage {
 public:
  DwarfImage(const ElfFile& file, DebugPlaces places, bool may_have_shared_part = true);
  DwarfImage(const DwarfImage&) = delete;
  ~DwarfImage();

  // Null if it is damaged, is too large for the budget, or lacks the part that it shares with other files.
  Dwarf* get() const { return is_whole_ ? dwarf_ : nullptr; }
  // The unit's part in a .dwo file, or else the unit itself.
  Dwarf_Die whole_unit(Dwarf_Die unit, DebugShare& share) const;
  // Inflated. Empty if it is absent.
  ByteSpan section(std::string_view name) const;
  // With those of the shared part.
  uint64_t count_units() const;

 private:
  bool add_shared_part();

  DebugPlaces places_;
  DebugShare inflated_share_;
  std::vector<uint8_t> inflated_;
  ElfFile image_;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  bool is_whole_ = false;
  std::unique_ptr<os::MappedFile> shared_file_;
  std::unique_ptr<DwarfImage> shared_;
};

// Empty if it is absent.
std::string_view text_of(Dwarf_Die& die, unsigned name);

}  // namespace nfr
