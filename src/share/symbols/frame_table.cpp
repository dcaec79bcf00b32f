#include "symbols/frame_table.hpp"

#include <algorithm>
#include <array>

#include "runtime/memory_reserve.hpp"
#include "symbols/debug_file.hpp"
#include "utilities/varint.hpp"

namespace nfr {
namespace {

// DW_EH_PE: the low half gives the format, the high half what the value is relative to.
constexpr uint8_t kAbsolute = 0x00;
constexpr uint8_t kRelativeToItself = 0x10;
constexpr uint8_t kSigned32FromIndex = 0x3b;
constexpr size_t kPairSize = 8;

// A reader that knows the address of what it reads.
class AddressedReader : public ByteReader {
 public:
  AddressedReader(ByteSpan bytes, Address address)
      : ByteReader(bytes), first_(bytes.data()), address_(address) {}

  Address address() const { return address_ + static_cast<Address>(position() - first_); }

  Address number(uint8_t encoding) {
    switch (encoding & 0x0f) {
      case 0x0: return native<Address>();
      case 0x1: return static_cast<Address>(read_uleb128(*this));
      case 0x2: return native<uint16_t>();
      case 0x3: return native<uint32_t>();
      case 0x4:
      case 0xc: return static_cast<Address>(native<uint64_t>());
      case 0x9: return static_cast<Address>(read_sleb128(*this));
      case 0xa: return static_cast<Address>(native<int16_t>());
      case 0xb: return static_cast<Address>(native<int32_t>());
      default: fail(); return 0;
    }
  }

  Address pointer(uint8_t encoding) {
    const Address base = (encoding & 0xf0) == kRelativeToItself ? address() : 0;
    if ((encoding & 0xf0) > kRelativeToItself) fail();
    return base + number(encoding);
  }

 private:
  const uint8_t* first_;
  Address address_;
};

// A CIE or an FDE.
struct FrameRecord {
  // The part after its length.
  AddressedReader body;
  bool is_64_bit;
  // With its length.
  size_t size;
};

FrameRecord record_in(ByteSpan bytes, Address address) {
  ByteReader in(bytes);
  uint64_t length = in.native<uint32_t>();
  const bool is_64_bit = length == UINT32_MAX;
  if (is_64_bit) length = in.native<uint64_t>();
  const size_t head = bytes.size() - in.remaining();
  const ByteSpan body = in.bytes(length);
  return {{body, static_cast<Address>(address + head)}, is_64_bit, bytes.size() - in.remaining()};
}

AddressedReader record_at(const ElfFile& file, Address address) {
  return record_in(file.bytes_at(address), address).body;
}

// The first field of a record in .debug_frame: the offset of its CIE, or nothing if it is a CIE.
std::optional<uint64_t> read_cie_offset(FrameRecord& record) {
  const uint64_t offset = record.is_64_bit ? record.body.native<uint64_t>() : record.body.native<uint32_t>();
  return offset == (record.is_64_bit ? UINT64_MAX : UINT32_MAX) ? std::nullopt : std::optional(offset);
}

struct Encodings {
  uint8_t function = kAbsolute;
  bool has_augmentation_data = false;
};

// `in` stands behind the CIE's id.
std::optional<Encodings> parse_cie(AddressedReader in, FrameEntry& entry) {
  const uint8_t version = in.byte();
  const std::string_view augmentation = in.c_string();
  if (version != 1 && version != 3 && version != 4) return std::nullopt;
  // The sizes of an address and of a segment selector.
  if (version == 4 && (in.byte() != sizeof(Address) || in.byte() != 0)) return std::nullopt;
  entry.code_alignment = read_uleb128(in);
  entry.data_alignment = read_sleb128(in);
  entry.return_address_column = version == 1 ? in.byte() : read_uleb128(in);

  Encodings encodings{kAbsolute, augmentation.starts_with('z')};
  // These letters have no data. Any other may have some, of a length that only the z would give.
  if (!encodings.has_augmentation_data && augmentation.find_first_not_of("SBG") != std::string_view::npos)
    return std::nullopt;
  AddressedReader data(encodings.has_augmentation_data ? in.bytes(read_uleb128(in)) : ByteSpan(), 0);
  for (const char letter : augmentation) {
    if (letter == 'R') encodings.function = data.byte();
    if (letter == 'L') data.byte();
    if (letter == 'P') data.number(data.byte());
    if (letter == 'S') entry.is_signal_frame = true;
  }
  entry.cie_instructions = in.rest();
  return in.ok() && data.ok() ? std::optional(encodings) : std::nullopt;
}

// Both readers stand behind their record's first field.
std::optional<FrameEntry> parse_fde(AddressedReader in, const AddressedReader& cie) {
  FrameEntry entry;
  const std::optional<Encodings> encodings = parse_cie(cie, entry);
  if (!encodings) return std::nullopt;
  entry.start = in.pointer(encodings->function);
  entry.end = entry.start + in.number(encodings->function);
  if (encodings->has_augmentation_data) in.bytes(read_uleb128(in));
  entry.instructions = in.rest();
  return in.ok() ? std::optional(entry) : std::nullopt;
}

}  // namespace

FrameTable::FrameTable(const ElfFile& file) : file_(file) {
  const elf::Segment* segment = file.segment(elf::kFrameIndex);
  if (segment == nullptr) return;
  const auto base = static_cast<Address>(segment->address);
  AddressedReader in(file.bytes_at(base), base);
  const auto [version, section_encoding, count_encoding, pair_encoding] = in.native<std::array<uint8_t, 4>>();
  if (version != 1 || pair_encoding != kSigned32FromIndex) return;
  in.number(section_encoding);
  const Address count = in.number(count_encoding);
  if (count <= in.remaining() / kPairSize) index_ = {base, in.address(), in.bytes(count * kPairSize)};
}

std::optional<FrameEntry> FrameTable::find(Address address) const {
  const std::optional<Address> nearest =
      index_.pairs.empty() ? search_section(address) : search_index(address);
  const std::optional<FrameEntry> entry = nearest ? parse(*nearest) : std::nullopt;
  return entry && address >= entry->start && address < entry->end ? entry : std::nullopt;
}

std::optional<FrameEntry> FrameTable::parse(Address address) const {
  AddressedReader in = record_at(file_, address);
  const Address here = in.address();
  const auto cie_pointer = in.native<uint32_t>();
  if (cie_pointer == 0) return std::nullopt;
  AddressedReader cie = record_at(file_, here - cie_pointer);
  return cie.native<uint32_t>() == 0 ? parse_fde(in, cie) : std::nullopt;
}

std::optional<Address> FrameTable::search_index(Address address) const {
  const auto value = [&](size_t pair, size_t half) {
    ByteReader in(index_.pairs.subspan(pair * kPairSize + half * sizeof(int32_t)));
    return index_.base + static_cast<Address>(in.native<int32_t>());
  };
  size_t low = 0;
  for (size_t high = index_.pairs.size() / kPairSize; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (value(middle, 0) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == 0 ? std::nullopt : std::optional(value(low - 1, 1));
}

std::optional<Address> FrameTable::search_section(Address address) const {
  const std::lock_guard lock(scan_mutex_);
  if (!scanned_) {
    scanned_.emplace();
    const elf::Section* section = file_.section(".eh_frame");
    for (Address offset = 0; section != nullptr && offset < section->size;) {
      const FrameRecord record = record_in(file_.bytes_at(section->address + offset), 0);
      if (record.body.at_end()) break;
      if (const auto entry = parse(section->address + offset))
        scanned_->emplace_back(entry->start, section->address + offset);
      offset += record.size;
    }
    std::ranges::sort(*scanned_);
  }
  const auto after = std::ranges::upper_bound(*scanned_, std::pair(address, ~Address{0}));
  return after == scanned_->begin() ? std::nullopt : std::optional(std::prev(after)->second);
}

std::unique_ptr<const DebugFrameTable> DebugFrameTable::read(const ElfFile& file, const ElfFile& module) {
  const elf::Section* section = file.section(".debug_frame");
  if (section == nullptr) section = file.section(".zdebug_frame");
  if (section == nullptr) return nullptr;
  const bool is_plain =
      (section->flags & elf::kCompressedSection) == 0 && file.name_of(*section) == ".debug_frame";
  const ByteSpan content = file.content(*section);
  if (content.size() > kMaxSize || !os::may_allocate(2 * content.size())) return nullptr;
  return std::make_unique<DebugFrameTable>(
      is_plain ? std::vector(content.begin(), content.end()) : inflate_section(file, *section, kMaxSize),
      module);
}

DebugFrameTable::DebugFrameTable(std::vector<uint8_t> section, const ElfFile& module)
    : section_(std::move(section)) {
  for (size_t offset = 0; offset < section_.size();
       offset += record_in(slice_from(section_, offset), 0).size) {
    // The entry of a function that the linker has dropped stays, with 0 or another address outside the code.
    const std::optional<FrameEntry> entry = parse(offset);
    if (entry && entry->start != 0 && entry->start < entry->end && module.is_code(entry->start))
      entries_.emplace_back(entry->start, offset);
  }
  std::ranges::sort(entries_);
}

std::optional<FrameEntry> DebugFrameTable::find(Address address) const {
  const auto after = std::ranges::upper_bound(entries_, std::pair(address, ~size_t{0}));
  const std::optional<FrameEntry> entry =
      after == entries_.begin() ? std::nullopt : parse(std::prev(after)->second);
  return entry && address < entry->end ? entry : std::nullopt;
}

std::optional<FrameEntry> DebugFrameTable::parse(size_t offset) const {
  FrameRecord fde = record_in(slice_from(section_, offset), 0);
  const std::optional<uint64_t> cie_offset = read_cie_offset(fde);
  if (!cie_offset) return std::nullopt;
  FrameRecord cie = record_in(slice_from(section_, *cie_offset), 0);
  return read_cie_offset(cie) ? std::nullopt : parse_fde(fde.body, cie.body);
}

}  // namespace nfr
