#include "symbols/elf_file.hpp"

#include <algorithm>
#include <bit>

namespace nfr {
namespace {

template <typename Entry>
std::vector<Entry> read_table(ByteSpan file, uint64_t offset, size_t count, size_t entry_size) {
  std::vector<Entry> table;
  if (entry_size != sizeof(Entry)) return table;
  ByteReader in(slice(file, offset, count * sizeof(Entry)));
  table.reserve(in.remaining() / sizeof(Entry));
  while (!in.at_end()) table.push_back(in.native<Entry>());
  return table;
}

ByteSpan find_build_id(ByteSpan notes) {
  for (ByteReader in(notes); !in.at_end();) {
    const auto name_size = in.native<uint32_t>();
    const auto size = in.native<uint32_t>();
    const auto type = in.native<uint32_t>();
    const std::string_view name = c_string(in.bytes(align_up(name_size, 4)));
    const ByteSpan value = slice(in.bytes(align_up(size, 4)), 0, size);
    if (type == elf::kBuildIdNote && name == "GNU" && size <= 64) return value;
  }
  return {};
}

}  // namespace

ElfFile::ElfFile(ByteSpan bytes) : ObjectFile(bytes) {
  const auto header = ByteReader(bytes).native<elf::Header>();
  const uint8_t word_size = elf::kIs64Bit ? 2 : 1;
  const uint8_t byte_order = std::endian::native == std::endian::little ? 1 : 2;
  if (!has_magic(bytes) || header.identity[4] != word_size || header.identity[5] != byte_order) return;
  header_ = header;
  segments_ =
      read_table<elf::Segment>(bytes, header.segments_offset, header.segment_count, header.segment_size);
  sections_ =
      read_table<elf::Section>(bytes, header.sections_offset, header.section_count, header.section_size);
  for (const elf::Segment& segment : segments_) {
    if (segment.type != elf::kLoad) continue;
    add_loaded_segment({static_cast<Address>(segment.address), segment.memory_size, segment.offset,
                        segment.file_size, (segment.flags & elf::kExecutableSegment) != 0});
  }
}

const elf::Segment* ElfFile::segment(elf::SegmentType type) const {
  const auto found = std::ranges::find(segments_, type, &elf::Segment::type);
  return found == segments_.end() ? nullptr : &*found;
}

const elf::Section* ElfFile::section(std::string_view name) const {
  for (const elf::Section& section : sections_) {
    if (section.type != elf::kNoBits && name_of(section) == name) return &section;
  }
  return nullptr;
}

std::string_view ElfFile::name_of(const elf::Section& section) const {
  if (header_.names_section >= sections_.size()) return {};
  return c_string(slice_from(content(sections_[header_.names_section]), section.name));
}

ByteSpan ElfFile::content(const elf::Section& section) const {
  return section.type == elf::kNoBits ? ByteSpan() : slice(bytes(), section.offset, section.size);
}

bool ElfFile::is_program() const {
  constexpr uint16_t kExecutableType = 2;
  return header_.type == kExecutableType || segment(elf::kInterpreter) != nullptr;
}

bool ElfFile::has_head(ByteSpan head) const {
  if (const ByteSpan id = ElfFile(head).build_id(); !id.empty()) return std::ranges::equal(id, build_id());
  // A file that was put together from memory has headers of its own.
  const size_t skipped = header_.segments_offset + segments_.size() * sizeof(elf::Segment);
  const ByteSpan own = slice_from(bytes_at(lowest_address()), skipped);
  const ByteSpan theirs = slice_from(head, skipped);
  const size_t size = std::min(own.size(), theirs.size());
  return std::ranges::equal(own.first(size), theirs.first(size));
}

std::string_view ElfFile::library_name() const {
  const elf::Segment* dynamic = segment(elf::kDynamic);
  if (dynamic == nullptr) return {};
  std::optional<Address> strings;
  std::optional<Address> name;
  for (ByteReader in(slice(bytes(), dynamic->offset, dynamic->file_size));
       in.remaining() >= sizeof(elf::Dynamic);) {
    const auto entry = in.native<elf::Dynamic>();
    if (entry.tag == elf::kEndTag) break;
    if (entry.tag == elf::kStringsTag) strings = entry.value;
    if (entry.tag == elf::kLibraryNameTag) name = entry.value;
  }
  return strings && name ? c_string(slice_from(bytes_at(*strings), *name)) : std::string_view();
}

ByteSpan ElfFile::build_id() const {
  for (const elf::Segment& segment : segments_) {
    if (segment.type != elf::kNote) continue;
    if (const ByteSpan id = find_build_id(slice(bytes(), segment.offset, segment.file_size)); !id.empty())
      return id;
  }
  // A debug file keeps the segments of the original, whose offsets need not hold for it.
  const elf::Section* notes = section(".note.gnu.build-id");
  return notes == nullptr ? ByteSpan() : find_build_id(content(*notes));
}

}  // namespace nfr
