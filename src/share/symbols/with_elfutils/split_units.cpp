#include "symbols/with_elfutils/split_units.hpp"

#include <dwarf.h>

#include <filesystem>

#include "symbols/package_index.hpp"
#include "symbols/with_elfutils/debug_search.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

constexpr int kMaxRanges = 1 << 16;

// 0 if it has neither.
Dwarf_Word offset_in(Dwarf_Die& die, unsigned name, unsigned gnu_name) {
  Dwarf_Attribute attribute;
  Dwarf_Word offset = 0;
  dwarf_formudata(dwarf_attr(&die, dwarf_hasattr(&die, name) != 0 ? name : gnu_name, &attribute), &offset);
  return offset;
}

uint64_t id_of_unit(Dwarf_Die& unit) {
  uint64_t id = 0;
  dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  return id;
}

// Where the list of `die` begins, behind the table's header and its offsets. 0 if it has none.
ptrdiff_t start_of_range_list(Dwarf_Die& die, ByteSpan lists) {
  constexpr size_t kHeaderSize = 12;
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, DW_AT_ranges, &attribute), &value) != 0) return 0;
  if (dwarf_whatform(&attribute) == DW_FORM_rnglistx) {
    ByteReader in(slice(lists, kHeaderSize + 4 * value, 4));
    const auto offset = static_cast<uint32_t>(in.big_endian(4));
    // The version shows the byte order.
    value = kHeaderSize + (slice(lists, 5, 1).empty() || lists[5] == 0 ? __builtin_bswap32(offset) : offset);
  }
  return value < lists.size() ? static_cast<ptrdiff_t>(value) : 0;
}

}  // namespace

void UnitEntries::for_each_range(Dwarf_Die& die,
                                 const std::function<bool(Dwarf_Addr, Dwarf_Addr)>& visit) const {
  const bool lacks_base = base != 0 && dwarf_hasattr(&die, DW_AT_ranges) != 0;
  ptrdiff_t next = lacks_base ? start_of_range_list(die, range_lists) : 0;
  Dwarf_Addr list_base = next != 0 ? base : 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (int count = 0; count < kMaxRanges && (next = dwarf_ranges(&die, next, &list_base, &start, &end)) > 0;
       count++) {
    // Before DWARF 5, every range counts from the base, unless the list has set another.
    const Dwarf_Addr shift = lacks_base && range_lists.empty() && list_base == 0 ? base : 0;
    if (!visit(start + shift, end + shift)) return;
  }
}

std::optional<UnitEntries> SplitUnits::entries_of(Dwarf_Die unit) {
  std::string name(text_of(unit, DW_AT_dwo_name));
  if (name.empty()) name = text_of(unit, DW_AT_GNU_dwo_name);
  if (name.empty()) return UnitEntries{unit};
  std::optional<UnitEntries> entries;
  if (package_ != nullptr)
    entries = read(ElfFile::of_any_cpu(package_->file.bytes()), package_->sections, unit);
  return entries ? entries : search(unit, name);
}

std::optional<UnitEntries> SplitUnits::search(Dwarf_Die& skeleton, const std::string& name) {
  std::optional<UnitEntries> entries;
  DwarfSections sections;
  DebugPlaces places = places_;
  // What is wrong for one unit is wrong for hundreds.
  if (has_missed_one_) places.report = [](const std::string&) {};
  DebugSearch search(places, [&](const ElfFile& file) -> Status {
    Result<DwarfSections> found = DwarfSections::read(file, share_);
    if (!found) return found.error();
    sections = std::move(*found);
    entries = read(file, sections, skeleton);
    return entries ? Status() : Error{"it is of another build"};
  });
  if (package_ == nullptr && !has_missed_one_) {
    const std::string own(base_name(origin_.path));
    for (const std::string& stem : {std::string(base_name(module_path_)), own,
                                    own.ends_with(".debug") ? own.substr(0, own.rfind('.')) : own}) {
      search.try_beside({module_path_}, stem + ".dwp");
      search.try_beside(origin_, stem + ".dwp");
      search.try_name(stem + ".dwp");
    }
  }
  search.try_beside(origin_, (std::filesystem::path(text_of(skeleton, DW_AT_comp_dir)) / name).string());
  search.try_beside(origin_, std::string(base_name(name)));
  search.try_name(base_name(name));
  if (DebugFile file = search.finish()) {
    files_.push_back({std::move(file), std::move(sections)});
    if (!files_.back().sections[".debug_cu_index"].empty()) package_ = &files_.back();
  } else if (!std::exchange(has_missed_one_, true)) {
    places_.report(origin_.path + " lacks inlined frames, since neither " + name + " nor " +
                   std::string(base_name(module_path_)) + ".dwp of its build is there");
  }
  return entries;
}

// libdw gets the unit as a file of its own, in which the skeleton's tables begin at the unit's part.
std::optional<UnitEntries> SplitUnits::read(const ElfFile& file, const DwarfSections& sections,
                                            Dwarf_Die& skeleton) {
  std::vector<NamedSection> own = {{".debug_info.dwo"},
                                   {".debug_abbrev.dwo"},
                                   {".debug_str_offsets.dwo"},
                                   {".debug_rnglists.dwo"},
                                   {".debug_str.dwo"}};
  for (NamedSection& section : own) section.bytes = sections[section.name];
  if (const ByteSpan index = sections[".debug_cu_index"]; !index.empty()) {
    const std::optional<PackagedUnit> unit = find_packaged_unit(file, index, id_of_unit(skeleton));
    if (!unit) return std::nullopt;
    size_t at = 0;
    for (const auto& piece : {unit->info, unit->abbreviations, unit->string_offsets, unit->range_lists}) {
      own[at].bytes = piece.of(own[at].bytes);
      at++;
    }
  }
  UnitEntries entries{.range_lists = own[3].bytes};
  own.push_back({".debug_addr.dwo", slice_from(skeletons_[".debug_addr"],
                                               offset_in(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base))});
  own.push_back(
      {".debug_ranges.dwo", slice_from(skeletons_[".debug_ranges"],
                                       offset_in(skeleton, DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base))});
  dwarf_lowpc(&skeleton, &entries.base);
  Dwarf* dwarf = handles_.emplace_back(file, own).get();
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entries.root, nullptr) == 0;) {
    if (entries.root.cu != nullptr && id_of_unit(entries.root) == id_of_unit(skeleton)) return entries;
  }
  handles_.pop_back();
  return std::nullopt;
}

}  // namespace nfr
