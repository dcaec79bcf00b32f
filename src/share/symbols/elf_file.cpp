#include "symbols/elf_file.hpp"

#include <algorithm>
#include <bit>

namespace nfr {

ElfFile::ElfFile(ByteSpan bytes, bool takes_any_cpu) : ObjectFile(bytes) {
  if (!has_magic(bytes) || bytes.size() < sizeof header_.identity) return;
  std::copy_n(bytes.begin(), sizeof header_.identity, header_.identity);
  if (takes_any_cpu ? word_size() > sizeof(Address) : !is_native()) {
    header_ = {};
    return;
  }
  read_header();
  read_tables();
  for (const elf::Segment& segment : segments_) {
    if (segment.type != elf::kLoad) continue;
    add_loaded_segment({static_cast<Address>(segment.address), segment.memory_size, segment.offset,
                        segment.file_size, (segment.flags & elf::kExecutableSegment) != 0});
  }
}

bool ElfFile::is_native() const {
  return header_.identity[4] == (elf::kIs64Bit ? 2 : 1) &&
         header_.identity[5] == (std::endian::native == std::endian::little ? 1 : 2);
}

uint64_t ElfFile::read_number(ByteReader& in, size_t size) const {
  const uint64_t number = in.big_endian(size);
  return is_big_endian() ? number : __builtin_bswap64(number) >> (64 - 8 * size);
}

template <typename... Fields>
void ElfFile::read_fields(ByteReader& in, size_t size, Fields&... fields) const {
  ((fields = static_cast<Fields>(read_number(in, size))), ...);
}

void ElfFile::read_header() {
  ByteReader in(slice_from(bytes(), sizeof header_.identity));
  elf::Header& to = header_;
  read_fields(in, 2, to.type, to.machine);
  read_fields(in, 4, to.version);
  read_fields(in, word_size(), to.entry, to.segments_offset, to.sections_offset);
  read_fields(in, 4, to.flags);
  read_fields(in, 2, to.header_size, to.segment_size, to.segment_count, to.section_size, to.section_count,
              to.names_section);
  if (!in.ok()) header_ = {};
}

void ElfFile::read_tables() {
  const size_t word = word_size();
  const auto table = [&](Address offset, size_t count, size_t entry_size, size_t true_size) {
    return ByteReader(entry_size == true_size ? slice(bytes(), offset, count * entry_size) : ByteSpan());
  };
  ByteReader in = table(header_.segments_offset, header_.segment_count, header_.segment_size, 8 + 6 * word);
  while (!in.at_end()) {
    elf::Segment& to = segments_.emplace_back();
    read_fields(in, 4, to.type);
    if (word == 8) read_fields(in, 4, to.flags);
    read_fields(in, word, to.offset, to.address, to.physical_address, to.file_size, to.memory_size);
    if (word == 4) read_fields(in, 4, to.flags);
    read_fields(in, word, to.alignment);
  }
  in = table(header_.sections_offset, header_.section_count, header_.section_size, 16 + 6 * word);
  while (!in.at_end()) {
    elf::Section& to = sections_.emplace_back();
    read_fields(in, 4, to.name, to.type);
    read_fields(in, word, to.flags, to.address, to.offset, to.size);
    read_fields(in, 4, to.link, to.info);
    read_fields(in, word, to.alignment, to.entry_size);
  }
}

elf::Symbol ElfFile::read_symbol(ByteReader& in) const {
  if (is_native()) return in.native<elf::Symbol>();
  elf::Symbol to{};
  read_fields(in, 4, to.name);
  if (word_size() == 4) read_fields(in, 4, to.value, to.size);
  read_fields(in, 1, to.info, to.other);
  read_fields(in, 2, to.section);
  if (word_size() == 8) read_fields(in, 8, to.value, to.size);
  return to;
}

ByteSpan ElfFile::find_build_id(ByteSpan notes) const {
  for (ByteReader in(notes); !in.at_end();) {
    const uint64_t name_size = read_number(in, 4);
    const uint64_t size = read_number(in, 4);
    const uint64_t type = read_number(in, 4);
    const std::string_view name = c_string(in.bytes(align_up(name_size, 4)));
    const ByteSpan value = slice(in.bytes(align_up(size, 4)), 0, size);
    if (type == elf::kBuildIdNote && name == "GNU" && size <= 64) return value;
  }
  return {};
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
