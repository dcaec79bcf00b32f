#include "symbols/plt_stubs.hpp"

namespace nfr {
namespace {

constexpr uint16_t kMachineX86With64Bits = 62;
constexpr uint16_t kMachineAArch64 = 183;
constexpr uint32_t kRelocationsWithAddends = 4;
constexpr Address kUsualStubSize = 16;

// jmp *slot(%rip), perhaps behind an endbr64, a prefix or the stub's number.
std::optional<Address> slot_of_x86_stub(ByteSpan stub, Address address) {
  for (size_t at = 0; at + 6 <= stub.size(); at++) {
    if (stub[at] == 0xff && stub[at + 1] == 0x25)
      return address + at + 6 + static_cast<Address>(ByteReader(stub.subspan(at + 2)).native<int32_t>());
  }
  return std::nullopt;
}

// adrp x16, page; ldr x17, [x16, offset].
std::optional<Address> slot_of_aarch64_stub(ByteSpan stub, Address address) {
  for (size_t at = 0; at + 8 <= stub.size(); at += 4) {
    ByteReader in(stub.subspan(at));
    const auto page = in.native<uint32_t>();
    const auto load = in.native<uint32_t>();
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) continue;
    const auto pages = static_cast<int32_t>(((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3)) << 11) >> 11;
    return ((address + at) & ~Address{0xfff}) + static_cast<Address>(int64_t{pages} * 4096) +
           Address{load >> 10 & 0xfff} * 8;
  }
  return std::nullopt;
}

std::string_view target_of_slot(const ElfFile& file, const SymbolTable& symbols, Address slot) {
  const std::vector<elf::Section>& sections = file.sections();
  // The table of the stubs' own relocations comes last, and the other may be huge.
  for (auto section = sections.rbegin(); section != sections.rend(); ++section) {
    if (section->type != kRelocationsWithAddends) continue;
    for (ByteReader in(file.content(*section)); in.remaining() >= sizeof(elf::Relocation);) {
      const auto relocation = in.native<elf::Relocation>();
      if (relocation.address != slot) continue;
      const uint64_t number = uint64_t{relocation.info} >> 32;
      // The module picks one of several variants of its own function as it starts.
      if (number == 0) return symbols.find(relocation.addend, relocation.addend);
      if (section->link >= sections.size() || sections[section->link].link >= sections.size()) return {};
      const elf::Section& table = sections[section->link];
      const auto symbol =
          ByteReader(slice_from(file.content(table), number * sizeof(elf::Symbol))).native<elf::Symbol>();
      return c_string(slice_from(file.content(sections[table.link]), symbol.name));
    }
  }
  return {};
}

}  // namespace

std::optional<std::string_view> target_of_plt_stub(const ElfFile& file, const SymbolTable& symbols,
                                                   Address address) {
  for (const elf::Section& section : file.sections()) {
    if ((section.flags & elf::kExecutableSection) == 0 || address - section.address >= section.size) continue;
    const std::string_view name = file.name_of(section);
    if (name != ".plt" && name != ".iplt" && !name.starts_with(".plt.")) return std::nullopt;
    const ByteSpan code = file.content(section);
    const uint16_t machine = file.header().machine;
    // Not every linker states the size of the short ones, which begin with the jump.
    const bool is_short =
        machine == kMachineX86With64Bits && as_text(slice(code, 0, 2)) == "\xff\x25" &&
        (as_text(slice(code, 6, 2)) == "\x66\x90" || as_text(slice(code, 6, 2)) == "\xcc\xcc") &&
        (code.size() == 8 || as_text(slice(code, 8, 2)) == "\xff\x25");
    const Address size = is_short ? 8 : kUsualStubSize;
    const Address offset = (address - section.address) / size * size;
    const ByteSpan stub = slice(code, offset, size);
    std::optional<Address> slot;
    if (machine == kMachineX86With64Bits) slot = slot_of_x86_stub(stub, section.address + offset);
    // With pointer authentication they are longer, and a piece of one could pass for its neighbour.
    if (machine == kMachineAArch64 && as_text(code).find("\x9f\x21\x03\xd5") == std::string_view::npos &&
        (section.entry_size == 0 || section.entry_size == kUsualStubSize))
      slot = slot_of_aarch64_stub(stub, section.address + offset);
    return slot ? target_of_slot(file, symbols, *slot) : std::string_view();
  }
  return std::nullopt;
}

}  // namespace nfr
