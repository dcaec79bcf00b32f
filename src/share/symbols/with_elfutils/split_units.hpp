#pragma once

#include <list>

#include "symbols/debug_file.hpp"
#include "symbols/with_elfutils/dwarf_sections.hpp"

namespace nfr {

// The entries of a unit. For a split one libdw does not know the skeleton, so its ranges are read through
// this.
struct UnitEntries {
  Dwarf_Die root{};
  // The skeleton's address, from which ranges count.
  Dwarf_Addr base = 0;
  // Of a split unit of DWARF 5.
  ByteSpan range_lists;

  // Calls visit(start, end) for the code of `die`, until that gives false.
  void for_each_range(Dwarf_Die& die, const std::function<bool(Dwarf_Addr, Dwarf_Addr)>& visit) const;
};

// The parts of a module's units that -gsplit-dwarf has put into .dwo files, or that have been packed into a
// .dwp file. libdw reads packages only from 0.191 on, and finds either kind only at its first place.
class SplitUnits {
 public:
  // The arguments must outlive it.
  SplitUnits(const DwarfSections& skeletons, const FileOrigin& origin, const std::string& module_path,
             const DebugPlaces& places, DebugShare& share)
      : skeletons_(skeletons), origin_(origin), module_path_(module_path), places_(places), share_(share) {}

  // Those of the unit itself, unless it is a skeleton. Empty if its other part cannot be had.
  std::optional<UnitEntries> entries_of(Dwarf_Die unit);

 private:
  struct SplitFile {
    DebugFile file;
    DwarfSections sections;
  };

  std::optional<UnitEntries> read(const ElfFile& file, const DwarfSections& sections, Dwarf_Die& skeleton);
  std::optional<UnitEntries> search(Dwarf_Die& skeleton, const std::string& name);

  const DwarfSections& skeletons_;
  const FileOrigin& origin_;
  const std::string& module_path_;
  const DebugPlaces& places_;
  DebugShare& share_;
  std::list<SplitFile> files_;
  const SplitFile* package_ = nullptr;
  std::list<DwarfHandle> handles_;
  bool has_missed_one_ = false;
};

}  // namespace nfr
