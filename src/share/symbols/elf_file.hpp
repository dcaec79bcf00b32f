#pragma once

#include <optional>
#include <vector>

#include "symbols/elf_format.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// A view of an ELF file's bytes, which may be cut short or damaged: what is out of bounds reads as absent.
// Addresses are the file's own, before the loader's bias.
class ElfFile {
 public:
  // Has no segments and no sections unless `bytes` is an ELF file of this word size and byte order.
  explicit ElfFile(ByteSpan bytes);
  // For a file of another format: only where its bytes are loaded.
  ElfFile(ByteSpan bytes, std::vector<elf::Segment> segments)
      : bytes_(bytes), segments_(std::move(segments)) {}

  static bool has_magic(ByteSpan bytes) { return as_text(bytes).starts_with("\177ELF"); }

  ByteSpan bytes() const { return bytes_; }
  const elf::Header& header() const { return header_; }
  const std::vector<elf::Segment>& segments() const { return segments_; }
  const std::vector<elf::Section>& sections() const { return sections_; }

  const elf::Segment* segment(elf::SegmentType type) const;
  const elf::Section* section(std::string_view name) const;
  std::string_view name_of(const elf::Section& section) const;
  ByteSpan content(const elf::Section& section) const;

  // From `address` to the end of the file's part of its segment.
  ByteSpan bytes_at(Address address) const;
  bool is_code(Address address) const;
  // The extent of the loaded segments.
  Address lowest_address() const;
  Address highest_address() const;
  // What to add to the file's addresses when its code at `file_offset` is mapped at `start`.
  std::optional<Address> bias_of_mapping(Address start, uint64_t file_offset) const;

  ByteSpan build_id() const;

 private:
  ByteSpan bytes_;
  elf::Header header_{};
  std::vector<elf::Segment> segments_;
  std::vector<elf::Section> sections_;
};

}  // namespace nfr
