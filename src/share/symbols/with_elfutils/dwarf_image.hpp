#pragma once

#include "symbols/debug_file.hpp"
#include "symbols/with_elfutils/dwarf_sections.hpp"

namespace nfr {

// A file's DWARF, with the part that dwz has moved to a file that several share.
class DwarfImage {
 public:
  // An error is out_of_memory if `share` has no room.
  static Result<std::unique_ptr<DwarfImage>> open(const ElfFile& file, const FileOrigin& origin,
                                                  const DebugPlaces& places, DebugShare& share);

  Dwarf* get() const { return handle_->get(); }
  const DwarfSections& sections() const { return sections_; }
  // With those of the shared part.
  uint64_t count_units() const;

 private:
  Status read(const ElfFile& file, DebugShare& share);
  Status add_shared_part(ByteSpan link, const FileOrigin& origin, const DebugPlaces& places,
                         DebugShare& share);

  DebugFile shared_file_;
  std::unique_ptr<DwarfImage> shared_;
  DwarfSections sections_;
  std::optional<DwarfHandle> handle_;
};

}  // namespace nfr
