#include "symbols/with_elfutils/dwarf_image.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include <algorithm>
#include <filesystem>

#include "runtime/memory_reserve.hpp"
#include "symbols/debug_file.hpp"

namespace nfr {
namespace {

struct SharedPart {
  std::string path;
  ByteSpan build_id;
};

std::optional<SharedPart> shared_part_of(Dwarf* dwarf) {
  const char* path = nullptr;
  const void* id = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id);
  if (size <= 0) return std::nullopt;
  return SharedPart{path, {static_cast<const uint8_t*>(id), static_cast<size_t>(size)}};
}

// libdw's own handler ends the process.
__attribute__((noreturn)) void leave_libdw() {
  os::note_memory_exhausted();
  throw std::bad_alloc();
}

}  // namespace

std::string_view text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

DwarfImage::DwarfImage(const ElfFile& file, DebugPlaces places, bool may_have_shared_part)
    : places_(std::move(places)),
      inflated_share_(places_.budget),
      inflated_(inflate_debug_sections(file, inflated_share_)),
      image_(inflated_.empty() ? file.bytes() : ByteSpan(inflated_)) {
  const ByteSpan image = image_.bytes();
  // libelf would write to the image to inflate it, and a mapped file is read-only.
  const auto is_compressed = [&](const elf::Section& section) {
    return (section.flags & elf::kCompressedSection) != 0 || file.name_of(section).starts_with(".zdebug");
  };
  if (inflated_.empty() && std::ranges::any_of(file.sections(), is_compressed)) return;
  elf_version(EV_CURRENT);
  elf_ = elf_memory(const_cast<char*>(as_text(image).data()), image.size());
  if (elf_ != nullptr) dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  if (dwarf_ != nullptr) dwarf_new_oom_handler(dwarf_, leave_libdw);
  is_whole_ = dwarf_ != nullptr && (!shared_part_of(dwarf_) || (may_have_shared_part && add_shared_part()));
}

DwarfImage::~DwarfImage() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

bool DwarfImage::add_shared_part() {
  const SharedPart part = shared_part_of(dwarf_).value_or(SharedPart{});
  shared_file_ = find_shared_debug_file(part.build_id, part.path, places_);
  if (shared_file_ == nullptr) return false;
  shared_ = std::make_unique<DwarfImage>(ElfFile(shared_file_->bytes()), places_, false);
  dwarf_setalt(dwarf_, shared_->get());
  return shared_->get() != nullptr;
}

ByteSpan DwarfImage::section(std::string_view name) const {
  const elf::Section* section = image_.section(name);
  return section != nullptr ? image_.content(*section) : ByteSpan();
}

// This walk allocates nothing.
uint64_t DwarfImage::count_units() const {
  uint64_t count = shared_ != nullptr ? shared_->count_units() : 0;
  for (Dwarf_Off next = 0; dwarf_nextcu(dwarf_, next, &next, nullptr, nullptr, nullptr, nullptr) == 0;)
    count++;
  return count;
}

Dwarf_Die DwarfImage::whole_unit(Dwarf_Die unit, DebugShare& share) const {
  uint8_t type = 0;
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton) return unit;
  const std::string_view name =
      text_of(unit, dwarf_hasattr(&unit, DW_AT_dwo_name) != 0 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
  const std::string path = (std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / name).string();
  uint64_t inflated_size = 0;
  // libdw looks for it where the recorder is, and the process may be elsewhere.
  const auto is_same = [&](const std::string& location) {
    const auto file = os::map_file(location);
    if (file) inflated_size = size_of_compressed_sections_when_inflated(ElfFile((*file)->bytes()));
    return file && os::file_identity(location).value_or("") == os::file_identity(path).value_or("");
  };
  if (!places_.files->offer(path, is_same) || !share.take(inflated_size)) return unit;
  Dwarf_Die split{};
  places_.files->open_as_process(
      [&] { dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr); });
  return split.addr != nullptr && !shared_part_of(dwarf_cu_getdwarf(split.cu)) ? split : unit;
}

}  // namespace nfr
