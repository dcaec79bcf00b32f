#include "symbols/with_elfutils/dwarf_sections.hpp"

#include <libelf.h>

#include <algorithm>

#include "runtime/host/memory_hints.hpp"
#include "runtime/memory_reserve.hpp"
#include "symbols/with_elfutils/packed_section.hpp"
#include "utilities/varint.hpp"

namespace nfr {
namespace {

constexpr uint64_t kMaxInflatedSize = uint64_t{2} << 30;

// As it would be called if it were not compressed. Empty if it is not needed.
std::string needed_name(std::string_view section) {
  constexpr std::string_view kNeeded[] = {
      ".debug_info",        ".debug_abbrev",      ".debug_aranges",
      ".debug_line",        ".debug_line_str",    ".debug_str",
      ".debug_addr",        ".debug_str_offsets", ".debug_ranges",
      ".debug_rnglists",    ".debug_cu_index",    ".debug_info.dwo",
      ".debug_str.dwo",     ".debug_abbrev.dwo",  ".debug_str_offsets.dwo",
      ".debug_rnglists.dwo"};
  std::string name =
      section.starts_with(".zdebug") ? "." + std::string(section.substr(2)) : std::string(section);
  return std::ranges::count(kNeeded, name) > 0 ? name : "";
}

// An ELF file whose sections have those names. The first holds the names, and all have that same content.
std::string headers_for(const ElfFile& file, const std::vector<NamedSection>& sections) {
  const size_t word = file.word_size();
  const size_t header_size = 40 + 3 * word;
  const size_t entry_size = 16 + 6 * word;
  const size_t count = sections.size() + 2;
  std::string out(as_text(file.header().identity));
  const auto put = [&](size_t size, std::initializer_list<uint64_t> numbers) {
    for (const uint64_t number : numbers) {
      put_big_endian(out, number, static_cast<int>(size));
      if (!file.is_big_endian()) std::reverse(out.end() - static_cast<ptrdiff_t>(size), out.end());
    }
  };
  put(2, {ET_DYN, file.header().machine});
  put(4, {EV_CURRENT});
  put(word, {0, 0, header_size});
  put(4, {0});
  put(2, {header_size, 0, 0, entry_size, count, 1});

  std::string names(1, '\0');
  for (const NamedSection& section : sections) (names += section.name) += '\0';
  const auto put_entry = [&](size_t name, uint32_t type) {
    put(4, {name, type});
    put(word, {0, 0, header_size + count * entry_size, names.size()});
    put(4, {0, 0});
    put(word, {1, 0});
  };
  out.append(entry_size, '\0');
  put_entry(0, elf::kStrings);
  for (size_t at = 0, name = 1; at < sections.size(); name += sections[at++].name.size() + 1)
    put_entry(name, elf::kProgramBits);
  return out + names;
}

// libdw's own handler ends the process.
__attribute__((noreturn)) void leave_libdw() {
  os::note_memory_exhausted();
  throw std::bad_alloc();
}

}  // namespace

Result<DwarfSections> DwarfSections::read(const ElfFile& file, DebugShare& share) {
  DwarfSections result;
  std::vector<std::pair<std::string, PackedSection>> packed;
  uint64_t size = 0;
  for (const elf::Section& section : file.sections()) {
    std::string name = needed_name(file.name_of(section));
    if (name.empty() || section.type == elf::kNoBits || section.size == 0) continue;
    const PackedSection content(file, section);
    if (content.size() == 0) return Error{"its section " + name + " is cut off, or packed in an unknown way"};
    if (content.is_packed()) {
      size += std::min(content.size(), kMaxInflatedSize + 1);
      packed.emplace_back(std::move(name), content);
    } else {
      result.sections_.push_back({std::move(name), file.content(section)});
    }
  }
  if (packed.empty()) return result;
  if (!share.take(size))
    return Error{.message = "the memory for debug data has no room for it", .out_of_memory = true};
  if (size > kMaxInflatedSize) return Error{"it inflates to more than 2 GB"};
  result.inflated_.reserve(size);
  os::prefer_large_pages(result.inflated_.data(), size);
  result.inflated_.resize(size);
  std::span<uint8_t> rest = result.inflated_;
  for (const auto& [name, content] : packed) {
    const std::span<uint8_t> target = rest.first(content.size());
    if (!content.unpack_into(target)) return Error{"its compressed section " + name + " is damaged"};
    result.sections_.push_back({name, target});
    rest = rest.subspan(target.size());
  }
  return result;
}

ByteSpan DwarfSections::operator[](std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &NamedSection::name);
  return found != sections_.end() ? found->bytes : ByteSpan();
}

DwarfHandle::DwarfHandle(const ElfFile& file, const std::vector<NamedSection>& sections)
    : headers_(headers_for(file, sections)) {
  elf_version(EV_CURRENT);
  elf_ = elf_memory(headers_.data(), headers_.size());
  for (size_t at = 0; at < sections.size(); at++) {
    Elf_Scn* section = elf_getscn(elf_, at + 2);
    // libdw 0.192 asks for the first, and 0.188 for the second.
    for (Elf_Data* data : {elf_rawdata(section, nullptr), elf_getdata(section, nullptr)}) {
      if (data == nullptr) return;
      data->d_buf = const_cast<uint8_t*>(sections[at].bytes.data());
      data->d_size = sections[at].bytes.size();
    }
  }
  dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  if (dwarf_ != nullptr) dwarf_new_oom_handler(dwarf_, leave_libdw);
}

DwarfHandle::~DwarfHandle() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

std::string_view text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

}  // namespace nfr
