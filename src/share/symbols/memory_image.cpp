#include "symbols/memory_image.hpp"

#include <algorithm>

#include "symbols/elf_file.hpp"

namespace nfr {
namespace {

using Read = std::function<size_t(Address, std::span<uint8_t>)>;

constexpr size_t kMaxHeadSize = 16 << 10;
constexpr uint64_t kMaxRebuiltImageSize = 512 << 20;
constexpr uint64_t kMaxCopiedCode = 32 << 20;
constexpr uint64_t kMaxDynamicSectionSize = 64 << 10;

enum SectionIndex : uint16_t { kNoSection, kCode, kSymbols, kStrings, kSectionCount };

// The file's own addresses. 0 for what is absent.
struct Tables {
  Address symbols = 0;
  Address strings = 0;
  Address strings_size = 0;
  Address hash = 0;
  Address gnu_hash = 0;
};

bool holds(const elf::Segment& segment, Address address) {
  return address != 0 && address - segment.address < segment.file_size;
}

std::vector<uint8_t> read_head(Address address, const Read& read) {
  std::vector<uint8_t> head(sizeof(elf::Header));
  if (read(address, head) != head.size()) return {};
  const auto header = ByteReader(head).native<elf::Header>();
  const uint64_t size = uint64_t{header.segments_offset} + header.segment_count * sizeof(elf::Segment);
  if (header.segments_offset > kMaxHeadSize || size > kMaxHeadSize || size < sizeof header) return {};
  head.resize(size);
  return read(address, head) == size ? head : std::vector<uint8_t>();
}

Tables read_tables(const ElfFile& head, Address bias, const Read& read) {
  const elf::Segment* dynamic = head.segment(elf::kDynamic);
  if (dynamic == nullptr) return {};
  std::vector<uint8_t> bytes(std::min<uint64_t>(dynamic->file_size, kMaxDynamicSectionSize));
  bytes.resize(std::min(bytes.size(), read(bias + dynamic->address, bytes)));
  const Address end = head.highest_address();
  Tables tables;
  for (ByteReader in(bytes); !in.at_end();) {
    const auto entry = in.native<elf::Dynamic>();
    // glibc adds the bias to these in place, where it can. Other loaders do not.
    const Address address = entry.value - bias < end ? entry.value - bias : entry.value;
    switch (entry.tag) {
      case elf::kEndTag: return tables;
      case elf::kSymbolsTag: tables.symbols = address; break;
      case elf::kStringsTag: tables.strings = address; break;
      case elf::kStringsSizeTag: tables.strings_size = entry.value; break;
      case elf::kHashTag: tables.hash = address; break;
      case elf::kGnuHashTag: tables.gnu_hash = address; break;
      default: break;
    }
  }
  return tables;
}

bool is_wanted(const elf::Segment& segment, const ElfFile& head, const Tables& tables) {
  if (segment.type != elf::kLoad || (segment.flags & elf::kWritableSegment) != 0 || segment.file_size == 0)
    return false;
  if ((segment.flags & elf::kExecutableSegment) == 0 || segment.file_size <= kMaxCopiedCode) return true;
  const auto is_table_in_it = [&](const elf::Segment& other) {
    return (other.type == elf::kNote || other.type == elf::kFrameIndex) && holds(segment, other.address);
  };
  return std::ranges::any_of(head.segments(), is_table_in_it) || holds(segment, tables.symbols) ||
         holds(segment, tables.strings) || holds(segment, tables.hash) || holds(segment, tables.gnu_hash);
}

std::vector<uint8_t> read_segments(const ElfFile& head, Address bias, const Tables& tables,
                                   const Read& read) {
  std::vector<elf::Segment> wanted;
  uint64_t size = 0;
  for (const elf::Segment& segment : head.segments()) {
    if (!is_wanted(segment, head, tables)) continue;
    // A claim is tested before memory is spent on it. Segments never spread wider in the file than in memory.
    uint8_t last = 0;
    if (segment.offset > kMaxRebuiltImageSize || segment.file_size > kMaxRebuiltImageSize - segment.offset ||
        segment.offset + segment.file_size <= size ||
        segment.offset > segment.address - head.lowest_address() + kMaxHeadSize ||
        (segment.offset < size && size - segment.offset > kMaxHeadSize) ||
        read(bias + segment.address + segment.file_size - 1, {&last, 1}) != 1) {
      return {};
    }
    size = segment.offset + segment.file_size;
    wanted.push_back(segment);
  }
  std::vector<uint8_t> image;
  if (size < head.bytes().size()) return image;
  image.reserve(size + sizeof(Address) + kSectionCount * sizeof(elf::Section));
  image.resize(size);
  for (const elf::Segment& segment : wanted) {
    const std::span<uint8_t> place = std::span(image).subspan(segment.offset, segment.file_size);
    if (read(bias + segment.address, place) != place.size()) return {};
  }
  // The process may have changed it since it was checked.
  std::ranges::copy(head.bytes(), image.begin());
  return image;
}

// Only the hash tables tell it. GNU's has to be followed to the end of its last chain.
uint64_t count_symbols(const ElfFile& file, const Tables& tables) {
  if (tables.hash != 0) return ByteReader(slice_from(file.bytes_at(tables.hash), 4)).native<uint32_t>();
  ByteReader in(tables.gnu_hash != 0 ? file.bytes_at(tables.gnu_hash) : ByteSpan());
  const uint64_t bucket_count = in.native<uint32_t>();
  const uint64_t first_hashed = in.native<uint32_t>();
  const uint64_t filter_words = in.native<uint32_t>();
  in.bytes(sizeof(uint32_t) + filter_words * sizeof(Address));
  uint64_t last = 0;
  for (ByteReader buckets(in.bytes(bucket_count * sizeof(uint32_t))); !buckets.at_end();)
    last = std::max<uint64_t>(last, buckets.native<uint32_t>());
  if (last < first_hashed) return first_hashed;
  in.bytes((last - first_hashed) * sizeof(uint32_t));
  while (in.ok() && (in.native<uint32_t>() & 1) == 0) last++;
  return in.ok() ? last + 1 : 0;
}

elf::Section section_at(const ElfFile& file, uint32_t type, Address address, uint64_t size) {
  elf::Section section{};
  const ByteSpan bytes = address != 0 ? slice(file.bytes_at(address), 0, size) : ByteSpan();
  if (bytes.empty()) return section;
  section.type = type;
  section.address = address;
  section.offset = static_cast<Address>(bytes.data() - file.bytes().data());
  section.size = bytes.size();
  return section;
}

// Sections are not loaded, so the symbols' section numbers are made to refer to new ones.
void add_sections(std::vector<uint8_t>& image, const Tables& tables) {
  const ElfFile file(image);
  elf::Section sections[kSectionCount] = {};
  sections[kCode].type = elf::kNoBits;
  sections[kCode].flags = elf::kExecutableSection;
  sections[kStrings] = section_at(file, elf::kStrings, tables.strings, tables.strings_size);
  elf::Section& symbols = sections[kSymbols];
  symbols = section_at(file, elf::kDynamicSymbols, tables.symbols,
                       count_symbols(file, tables) * sizeof(elf::Symbol));
  symbols.link = kStrings;
  symbols.entry_size = sizeof(elf::Symbol);
  for (Address offset = symbols.offset; offset < symbols.offset + symbols.size;
       offset += sizeof(elf::Symbol)) {
    auto symbol = ByteReader(slice_from(image, offset)).native<elf::Symbol>();
    symbol.section = symbol.section != kNoSection && file.is_code(symbol.value) ? kCode : kNoSection;
    std::memcpy(&image[offset], &symbol, sizeof symbol);
  }

  elf::Header header = file.header();
  header.sections_offset = align_up(image.size(), sizeof(Address));
  header.section_size = sizeof(elf::Section);
  header.section_count = kSectionCount;
  header.names_section = kNoSection;
  image.resize(header.sections_offset + sizeof sections);
  std::memcpy(&image[header.sections_offset], sections, sizeof sections);
  std::memcpy(image.data(), &header, sizeof header);
}

}  // namespace

std::vector<uint8_t> image_from_memory(Address header, const Read& read) {
  const std::vector<uint8_t> head_bytes = read_head(header, read);
  const ElfFile head(head_bytes);
  const elf::Segment* first = head.segment(elf::kLoad);
  if (first == nullptr) return {};
  const Address bias = header - (first->address - first->offset);
  const Tables tables = read_tables(head, bias, read);
  std::vector<uint8_t> image = read_segments(head, bias, tables, read);
  if (!image.empty()) add_sections(image, tables);
  return image;
}

}  // namespace nfr
