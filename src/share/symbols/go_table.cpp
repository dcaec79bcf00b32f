#include "symbols/go_table.hpp"

#include "utilities/varint.hpp"

namespace nfr {
namespace {

constexpr uint32_t kMagicSince118 = 0xfffffff0;
constexpr uint32_t kMagicSince120 = 0xfffffff1;

// runtime.pcHeader. The last five are offsets from its start.
struct Header {
  uint32_t magic;
  uint16_t padding;
  uint8_t instruction_unit, word_size;
  Address function_count, file_count, text;
  Address names, units, files, values, functions;
};

// Offsets in runtime._func. Go 1.20 put a field before the last word, which holds the flags.
enum Field : size_t {
  kName = 4,
  kStackTable = 16,
  kFileTable = 20,
  kLineTable = 24,
  kExtraTableCount = 28,
  kUnit = 32
};
constexpr size_t kRecordSizeSince118 = 40;
constexpr size_t kRecordSizeSince120 = 44;
constexpr size_t kFlagsFromEnd = 3;
constexpr uint8_t kTopFrame = 1;
constexpr uint8_t kWritesStackPointer = 2;
// Among the tables whose offsets follow the record.
constexpr uint32_t kInliningTable = 2;
// Of `text` in runtime.moduledata, in words.
constexpr Address kTextInModuleData = 22;

constexpr size_t kFunctionEntrySize = 8;
constexpr size_t kMaxGoNameLength = 2048;
constexpr size_t kMaxValueTable = 1 << 20;

uint32_t field(ByteSpan bytes, uint64_t offset) {
  return ByteReader(slice_from(bytes, offset)).native<uint32_t>();
}

std::optional<Header> header_of(ByteSpan table) {
  const auto header = ByteReader(table).native<Header>();
  const bool valid = (header.magic == kMagicSince118 || header.magic == kMagicSince120) &&
                     header.padding == 0 && header.instruction_unit != 0 &&
                     header.word_size == sizeof(Address) && header.names >= sizeof header &&
                     header.functions < table.size() &&
                     header.function_count < (table.size() - header.functions) / kFunctionEntrySize;
  return valid ? std::optional(header) : std::nullopt;
}

std::optional<Address> find_table(const ElfFile& file) {
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const elf::Section* section = file.section(name)) return section->address;
  }
  // The system's linker merges it with other data in a position-independent program.
  const elf::Section* merged = is_go_program(file) ? file.section(".data.rel.ro") : nullptr;
  const ByteSpan bytes = merged != nullptr ? file.content(*merged) : ByteSpan();
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Address)) {
    if (header_of(bytes.subspan(offset))) return merged->address + offset;
  }
  return std::nullopt;
}

// Some linkers leave a pointer's place empty, and its value in the relocation alone.
Address pointer_at(const ElfFile& file, Address address) {
  if (const auto value = ByteReader(file.bytes_at(address)).native<Address>(); value != 0) return value;
  const elf::Section* relocations = file.section(".rela.dyn");
  if (relocations == nullptr) relocations = file.section(".rela");
  for (ByteReader in(relocations != nullptr ? file.content(*relocations) : ByteSpan()); !in.at_end();) {
    const auto relocation = in.native<elf::Relocation>();
    if (relocation.address == address) return relocation.addend;
  }
  return 0;
}

// Go 1.26 took it out of the header.
Address start_of_text(const ElfFile& file, Address table) {
  const elf::Section* module_data = file.section(".go.module");
  return pointer_at(file, module_data != nullptr ? module_data->address + kTextInModuleData * sizeof(Address)
                                                 : table + offsetof(Header, text));
}

}  // namespace

bool is_go_program(const ElfFile& file) {
  return file.section(".go.buildinfo") != nullptr || file.section(".note.go.buildid") != nullptr ||
         file.section(".gopclntab") != nullptr;
}

GoTable::GoTable(const ElfFile& file) {
  const std::optional<Address> address = find_table(file);
  if (!address) return;
  const ByteSpan table = file.bytes_at(*address);
  const std::optional<Header> header = header_of(table);
  text_ = start_of_text(file, *address);
  if (!header || !file.is_code(text_)) return;
  count_ = header->function_count;
  record_size_ = header->magic == kMagicSince118 ? kRecordSizeSince118 : kRecordSizeSince120;
  instruction_unit_ = header->instruction_unit;
  names_ = slice_from(table, header->names);
  units_ = slice_from(table, header->units);
  files_ = slice_from(table, header->files);
  values_ = slice_from(table, header->values);
  functions_ = slice_from(table, header->functions);
}

std::optional<GoTable::Function> GoTable::find(Address address) const {
  // Pairs of offsets, to a function's code and to its record. One more marks the end of the last function.
  const auto start = [&](size_t index) { return field(functions_, index * kFunctionEntrySize); };
  const Address offset = address - text_;
  if (count_ == 0 || offset < start(0) || offset >= start(count_)) return std::nullopt;
  size_t low = 0;
  for (size_t high = count_; high - low > 1;) {
    const size_t middle = low + (high - low) / 2;
    (start(middle) <= offset ? low : high) = middle;
  }
  const ByteSpan record =
      slice_from(functions_, field(functions_, low * kFunctionEntrySize + sizeof(uint32_t)));
  if (record.size() < record_size_) return std::nullopt;
  const ByteSpan name = slice_from(names_, field(record, kName));
  const uint8_t flags = record[record_size_ - kFlagsFromEnd];
  return Function{c_string(name.first(std::min(name.size(), kMaxGoNameLength))), text_ + start(low),
                  (flags & kTopFrame) != 0, (flags & kWritesStackPointer) != 0, record};
}

std::optional<int32_t> GoTable::stack_growth(const Function& function, Address address) const {
  return value_at(field(function.record, kStackTable), address - function.start);
}

int GoTable::line(const Function& function, Address address) const {
  const Address distance = address - function.start;
  const uint32_t inlining = field(function.record, kExtraTableCount) > kInliningTable
                                ? field(function.record, record_size_ + kInliningTable * sizeof(uint32_t))
                                : 0;
  if (value_at(inlining, distance).value_or(-1) >= 0) return 0;
  return std::max(value_at(field(function.record, kLineTable), distance).value_or(0), 0);
}

std::string_view GoTable::file(const Function& function, Address address) const {
  const int32_t number = value_at(field(function.record, kFileTable), address - function.start).value_or(-1);
  if (number < 0) return {};
  const uint64_t entry = uint64_t{field(function.record, kUnit)} + static_cast<uint32_t>(number);
  const ByteSpan name = slice_from(files_, field(units_, entry * sizeof(uint32_t)));
  return c_string(name.first(std::min(name.size(), kMaxGoNameLength)));
}

// A table is a series of runs: a change of the value, zigzag-coded, and how many instructions it holds for.
std::optional<int32_t> GoTable::value_at(uint32_t table, Address distance) const {
  if (table == 0) return std::nullopt;
  const ByteSpan bytes = slice_from(values_, table);
  ByteReader in(bytes.first(std::min(bytes.size(), kMaxValueTable)));
  uint32_t value = UINT32_MAX;
  for (uint64_t covered = 0; covered <= distance;) {
    const bool is_first = in.position() == bytes.data();
    const auto change = static_cast<uint32_t>(read_uleb128(in));
    value += (change >> 1) ^ (0 - (change & 1));
    covered += read_uleb128(in) * instruction_unit_;
    if (!in.ok() || (change == 0 && !is_first)) return std::nullopt;
  }
  return static_cast<int32_t>(value);
}

}  // namespace nfr
