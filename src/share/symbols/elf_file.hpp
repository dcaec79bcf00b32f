#pragma once

#include <optional>
#include <vector>

#include "symbols/elf_format.hpp"
#include "symbols/object_file.hpp"

namespace nfr {

class ElfFile final : public ObjectFile {
 public:
  // Has no segments and no sections unless `bytes` is an ELF file of this word size and byte order.
  explicit ElfFile(ByteSpan bytes) : ElfFile(bytes, false) {}
  // For symbols and DWARF only. It also takes the other byte order, and a smaller word.
  static ElfFile of_any_cpu(ByteSpan bytes) { return {bytes, true}; }

  static bool has_magic(ByteSpan bytes) { return as_text(bytes).starts_with("\177ELF"); }

  const elf::Header& header() const { return header_; }
  const std::vector<elf::Segment>& segments() const { return segments_; }
  const std::vector<elf::Section>& sections() const { return sections_; }

  const elf::Segment* segment(elf::SegmentType type) const;
  const elf::Section* section(std::string_view name) const;
  std::string_view name_of(const elf::Section& section) const;
  ByteSpan content(const elf::Section& section) const;

  size_t word_size() const { return header_.identity[4] == 1 ? 4 : 8; }
  bool is_big_endian() const { return header_.identity[5] == 2; }
  // Each reads as the file's CPU would.
  uint64_t read_number(ByteReader& in, size_t size) const;
  Address read_word(ByteReader& in) const { return static_cast<Address>(read_number(in, word_size())); }
  elf::Symbol read_symbol(ByteReader& in) const;
  size_t symbol_size() const { return word_size() == 4 ? sizeof(elf::Symbol32) : sizeof(elf::Symbol64); }

  // Not a library, although it may be position-independent.
  bool is_program() const;
  // Its SONAME. Empty if it has none.
  std::string_view library_name() const;
  ByteSpan build_id() const override;
  bool has_head(ByteSpan head) const override;

 private:
  ElfFile(ByteSpan bytes, bool takes_any_cpu);

  template <typename... Fields>
  void read_fields(ByteReader& in, size_t size, Fields&... fields) const;
  bool is_native() const;
  void read_header();
  void read_tables();
  ByteSpan find_build_id(ByteSpan notes) const;

  elf::Header header_{};
  std::vector<elf::Segment> segments_;
  std::vector<elf::Section> sections_;
};

}  // namespace nfr
