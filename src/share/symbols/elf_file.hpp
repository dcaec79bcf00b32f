#pragma once

#include <optional>
#include <vector>

#include "symbols/elf_format.hpp"
#include "symbols/object_file.hpp"

namespace nfr {

class ElfFile final : public ObjectFile {
 public:
  // Has no segments and no sections unless `bytes` is an ELF file of this word size and byte order.
  explicit ElfFile(ByteSpan bytes);

  static bool has_magic(ByteSpan bytes) { return as_text(bytes).starts_with("\177ELF"); }

  const elf::Header& header() const { return header_; }
  const std::vector<elf::Segment>& segments() const { return segments_; }
  const std::vector<elf::Section>& sections() const { return sections_; }

  const elf::Segment* segment(elf::SegmentType type) const;
  const elf::Section* section(std::string_view name) const;
  std::string_view name_of(const elf::Section& section) const;
  ByteSpan content(const elf::Section& section) const;

  // Not a library, although it may be position-independent.
  bool is_program() const;
  // Its SONAME. Empty if it has none.
  std::string_view library_name() const;
  ByteSpan build_id() const override;
  bool has_head(ByteSpan head) const override;

 private:
  elf::Header header_{};
  std::vector<elf::Segment> segments_;
  std::vector<elf::Section> sections_;
};

}  // namespace nfr
